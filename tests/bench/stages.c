/* Times each stage of the engine on one core: `stages MODEL ENROLLMENT CALL...` prints a name and a
 * figure on each line. Times are the least of a few rounds, in microseconds of CPU a frame.
 * $TIMBRE_SEARCH_WIDTH takes the place of the model's search width. */
#include <math.h>
#include <stdio.h>
#include <string.h>
#include <time.h>

#include "common/audio/file.h"
#include "common/base/memory.h"
#include "models/engine/call.h"
#include "models/engine/model_parts.h"
#include "models/speech/gate/gate.h"
#include "models/train/trials/enrollment.h"
#include "models/train/ubm/em.h"
#include "tests/bench/peak.h"

enum {
    ROUNDS = 5,
    MAX_CALLS = 1000
};

typedef struct {
    Model *model;
    const Voiceprint *claim;
    Audio calls[MAX_CALLS];
    size_t call_count;
    size_t frames; /* speech or not */
    FrameSet speech;
    Error error;
} Work;

static double cpu_microseconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return (double)now.tv_sec * 1e6 + (double)now.tv_nsec / 1e3;
}

static bool run_gate(Work *work)
{
    Gate *gate = gate_new(work->model->plan->gate, &work->error);
    for (size_t c = 0; gate && c < work->call_count; c++) {
        gate_push(gate, work->calls[c].samples, work->calls[c].count);
        gate_finish(gate);
        gate_restart(gate);
    }
    const bool ran = gate != NULL;
    gate_free(gate);
    return ran;
}

static bool run_front_end(Work *work)
{
    bool ran = true;
    for (size_t c = 0; ran && c < work->call_count; c++) {
        float *rows = NULL;
        size_t frames;
        ran = front_end_run(work->model->plan, work->calls[c].samples, work->calls[c].count, &rows,
                            &frames, &work->error);
        free(rows);
    }
    return ran;
}

static bool search_at(const Work *work, size_t width)
{
    Selection selection;
    for (size_t f = 0; f + LANES <= work->speech.count; f += LANES)
        search_frames(work->model->ubms[0], scorer_search(&work->model->recipe, width),
                      work->speech.rows + f * work->speech.stride, LANES, work->speech.stride,
                      &selection);
    return true;
}

static bool run_exhaustive(Work *work)
{
    return search_at(work, SEARCH_WIDTH_ALL);
}

static bool run_search(Work *work)
{
    return search_at(work, 0);
}

static bool run_scorer(Work *work)
{
    const Scorer *scorer = work->model->scorer;
    const void *claim = voiceprint_view(work->claim);
    void *state = scorer->start(work->model->scorer_parameters,
                                &(ScorerOptions){.claims = &claim, .claim_count = 1}, &work->error);
    if (!state)
        return false;
    for (size_t f = 0; f + LANES <= work->speech.count; f += LANES)
        scorer->analyser.add(state,
                             (Frames){work->speech.rows + f * work->speech.stride, .count = LANES});
    scorer->analyser.free(state);
    return true;
}

/* A live call is played to its end too, as if no look decided it, which is the most that it costs.
 */
static bool run_calls(Work *work, bool live)
{
    for (size_t c = 0; c < work->call_count; c++) {
        const Audio audio = work->calls[c];
        Call *call = call_new(
            work->model, &(CallOptions){.claims = &work->claim, .claim_count = 1, .live = live},
            &work->error);
        if (!call)
            return false;
        for (size_t used = 0; used < audio.count; call_look(call))
            used += call_push(call, audio.samples + used, NULL, audio.count - used);
        call_finish(call);
        call_verdict(call, work->claim, DEFAULT_FALSE_ACCEPT_RATE);
        call_free(call);
    }
    return true;
}

static bool run_to_score(Work *work)
{
    return run_calls(work, false);
}

static bool run_every_look(Work *work)
{
    return run_calls(work, true);
}

static bool run_em(Work *work)
{
    const Ubm *ubm = work->model->ubms[0];
    double log_likelihood = 0;
    Gmm *gmm = gmm_copy(ubm->gmm, NULL, &work->error);
    const bool ran = gmm && em_iterate(ubm, work->speech, (EmSettings){0.01, 0.1, SIZE_MAX, 1}, gmm,
                                       &log_likelihood, &work->error);
    free(gmm);
    return ran;
}

static const struct {
    const char *name;
    bool (*run)(Work *work);
    bool speech_only;
} STAGES[] = {
    {"gate", run_gate, false},
    {"gate_and_features", run_front_end, false},
    {"exhaustive_search", run_exhaustive, true},
    {"search", run_search, true},
    {"search_and_scoring", run_scorer, true},
    {"audio_to_score", run_to_score, false},
    {"audio_to_score_with_looks", run_every_look, false},
    {"em_iteration", run_em, true},
};

static bool add_call(Work *work, const char *path)
{
    const FrontEndPlan *plan = work->model->plan;
    Audio *call = &work->calls[work->call_count];
    float *rows = NULL;
    size_t count = 0;
    if (!audio_read(path, NULL, call, &work->error))
        return false;
    work->call_count++;
    work->frames += call->count / plan->hop_samples;
    if (!front_end_run(plan, call->samples, call->count, &rows, &count, &work->error))
        return false;
    float *grown = reallocarray(work->speech.rows, work->speech.count + count + 1,
                                plan->stride * sizeof *rows);
    if (grown) {
        memcpy(grown + work->speech.count * plan->stride, rows,
               count * plan->stride * sizeof *rows);
        work->speech = (FrameSet){grown, work->speech.count + count, plan->stride};
    }
    free(rows);
    return grown || error_set(&work->error, "out of memory");
}

static bool prepare(Work *work, int argc, char **argv)
{
    Audio audio = {0};
    Enrollment enrollment = {0};
    if (argc < 4 || argc - 3 > MAX_CALLS)
        return error_set(&work->error, "usage: stages MODEL ENROLLMENT CALL...");
    bool ready = (work->model = model_load(argv[1], &work->error)) &&
                 audio_read(argv[2], NULL, &audio, &work->error) &&
                 enroll_audio(&(TrialSettings){.model = work->model}, audio, SEX_FEMALE,
                              &enrollment, &work->error);
    free(audio.samples);
    const char *width = getenv("TIMBRE_SEARCH_WIDTH");
    if (ready && width)
        work->model->recipe.search.width = strtoul(width, NULL, 10);
    work->claim = enrollment.voiceprint;
    for (int i = 3; ready && i < argc; i++)
        ready = add_call(work, argv[i]);
    return ready && (work->claim || error_set(&work->error, "%s: too little speech", argv[2]));
}

static bool time_stages(Work *work)
{
    double least[COUNT_OF(STAGES)];
    double peak = 0;
    for (int round = 0; round < ROUNDS; round++) {
        double start = cpu_microseconds();
        const double multiply_adds = peak_kernels(isa_best())->multiply_adds(2000000);
        peak = fmax(peak, multiply_adds / (cpu_microseconds() - start));
        for (size_t s = 0; s < COUNT_OF(STAGES); s++) {
            start = cpu_microseconds();
            if (!STAGES[s].run(work))
                return false;
            least[s] = fmin(round ? least[s] : INFINITY, cpu_microseconds() - start);
        }
    }
    printf("frames\t%zu\nspeech_frames\t%zu\nmultiply_adds_per_us\t%.0f\n", work->frames,
           work->speech.count, peak);
    for (size_t s = 0; s < COUNT_OF(STAGES); s++)
        printf("%s\t%.4f\n", STAGES[s].name,
               least[s] / (double)(STAGES[s].speech_only ? work->speech.count : work->frames));
    return true;
}

int main(int argc, char **argv)
{
    static Work work;
    if (prepare(&work, argc, argv) && time_stages(&work))
        return 0;
    fprintf(stderr, "stages: %s\n", work.error.message);
    return 2;
}
