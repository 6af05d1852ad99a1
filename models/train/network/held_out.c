#include "models/train/network/held_out.h"

#include "common/base/memory.h"
#include "common/base/parallel.h"
#include "common/console/progress.h"
#include "models/train/data/speaker_audio.h"
#include "models/train/line/line.h"

enum {
    HEARD_SAMPLES = 40 * AUDIO_RATE_HZ
};

/* One condition's work. */
typedef struct {
    const Fitting *fitting;
    HeldOut *held_out;
    TrialSettings settings[SYSTEMS];
    size_t condition;
    Progress progress;
} Job;

static const Speaker *speaker_of(const Job *job, size_t caller)
{
    return job->fitting->held_out.speakers[caller];
}

static bool has_sessions(const Job *job, size_t caller)
{
    return speaker_sessions(job->fitting->corpus, speaker_of(job, caller)) > 1;
}

/* The caller frees the samples, even after a failure. */
static bool read_side(const Job *job, size_t caller, bool calling, Audio *audio, Error *error)
{
    const Fitting *fitting = job->fitting;
    const Sessions sessions = calling && has_sessions(job, caller) ? SESSIONS_ODD : SESSIONS_EVEN;
    Rng rng = rng_new(fitting->fitted.count + caller, calling);
    if (!speaker_audio(fitting->corpus, speaker_of(job, caller), sessions, audio, error))
        return false;
    audio->count = MIN(audio->count, HEARD_SAMPLES);
    return job->condition == AS_RECORDED ||
           line_simulate(fitting->noise, &rng, audio->samples, audio->count, error);
}

static bool enroll_caller(void *context, size_t caller, size_t worker, Error *error)
{
    (void)worker;
    Job *job = context;
    Audio audio = {0};
    bool done = read_side(job, caller, false, &audio, error);
    for (size_t system = 0; done && system < SYSTEMS; system++)
        done = enroll_audio(&job->settings[system], audio, speaker_of(job, caller)->sex,
                            &job->held_out->enrollments[job->condition][system][caller], error);
    free(audio.samples);
    progress_advance(&job->progress, 1);
    return done;
}

/* Both systems look at the same amounts of speech, but the GMM needs more for a score. */
static void keep_outcome(const Outcome *outcome, size_t system, PairedTrial *trial)
{
    const bool paired = system == 0 || trial->look_count == outcome->look_count;
    trial->look_count = paired ? outcome->look_count : 0;
    for (size_t look = 0; look < trial->look_count; look++) {
        trial->looks[look].scores[system] = outcome->looks[look].score;
        trial->looks[look].speech_seconds = outcome->looks[look].speech_seconds;
    }
}

static bool play_claims(const Job *job, size_t caller, size_t system, Audio audio, Error *error)
{
    const HeldOut *held_out = job->held_out;
    const Voiceprint *claims[HELD_OUT_CALLERS_MAX];
    Outcome outcomes[HELD_OUT_CALLERS_MAX] = {0};
    Outcome *wanted[HELD_OUT_CALLERS_MAX];
    size_t count = 0;
    for (size_t other = 0; other < held_out->callers; other++) {
        claims[count] = held_out->enrollments[job->condition][system][other].voiceprint;
        wanted[count] = &outcomes[other];
        count += claims[count] && speaker_of(job, other)->sex == speaker_of(job, caller)->sex &&
                 (other != caller || has_sessions(job, caller));
    }
    const bool played =
        outcomes_play(&job->settings[system], (Legs){audio.samples, NULL, audio.count}, claims,
                      wanted, count, error);
    for (size_t other = 0; other < held_out->callers; other++)
        keep_outcome(&outcomes[other], system,
                     held_out_trial(held_out, job->condition, caller, other));
    return played;
}

/* Enrolls the first half of the enrollment's side, and calls with the second of the call's. */
static bool play_halves(const Job *job, size_t caller, Audio call, Error *error)
{
    const size_t half = call.count / 2;
    Audio audio = {0};
    bool done = read_side(job, caller, false, &audio, error);
    for (size_t system = 0; done && system < SYSTEMS; system++) {
        const TrialSettings *settings = &job->settings[system];
        Enrollment enrollment = {0};
        Outcome outcome = {0};
        done = enroll_audio(settings, (Audio){audio.samples, half}, speaker_of(job, caller)->sex,
                            &enrollment, error);
        const Voiceprint *claim = enrollment.voiceprint;
        if (done && claim)
            done = outcomes_play(settings, (Legs){call.samples + half, NULL, half}, &claim,
                                 (Outcome *[]){&outcome}, 1, error);
        keep_outcome(&outcome, system,
                     held_out_trial(job->held_out, job->condition, caller, caller));
        voiceprint_free(enrollment.voiceprint);
    }
    free(audio.samples);
    return done;
}

static bool play_caller(void *context, size_t caller, size_t worker, Error *error)
{
    (void)worker;
    Job *job = context;
    Audio audio = {0};
    bool done = read_side(job, caller, true, &audio, error);
    for (size_t system = 0; done && system < SYSTEMS; system++)
        done = play_claims(job, caller, system, audio, error);
    if (done && job->condition == OVER_LINES && !has_sessions(job, caller))
        done = play_halves(job, caller, audio, error);
    free(audio.samples);
    progress_advance(&job->progress, 1);
    return done;
}

static bool run_condition(Job *job, Error *error)
{
    const size_t callers = job->held_out->callers;
    Enrollment **enrollments = job->held_out->enrollments[job->condition];
    return (enrollments[BY_NETWORK] = memory_new(callers, sizeof(Enrollment), error)) &&
           (enrollments[BY_GMM] = memory_new(callers, sizeof(Enrollment), error)) &&
           (job->held_out->trials[job->condition] =
                memory_new(callers * callers, sizeof(PairedTrial), error)) &&
           parallel_for(job->fitting->threads, callers, enroll_caller, job, error) &&
           parallel_for(job->fitting->threads, callers, play_caller, job, error);
}

bool held_out_run(const Fitting *fitting, const Model *network, HeldOut *held_out, Error *error)
{
    *held_out = (HeldOut){.callers = fitting->held_out.count};
    Job job = {
        fitting, held_out,
        .settings = {[BY_NETWORK] = {network, .false_accept_rate = DEFAULT_FALSE_ACCEPT_RATE},
                     [BY_GMM] = {fitting->base, .false_accept_rate = DEFAULT_FALSE_ACCEPT_RATE}}};
    bool done = true;
    progress_start(&job.progress, "Calibrating", 2 * held_out->callers * CONDITIONS);
    for (; done && job.condition < CONDITIONS; job.condition++)
        done = run_condition(&job, error);
    progress_finish(&job.progress);
    return done;
}

void held_out_destroy(HeldOut *held_out)
{
    for (size_t condition = 0; condition < CONDITIONS; condition++) {
        for (size_t system = 0; system < SYSTEMS; system++)
            enrollments_free(held_out->enrollments[condition][system], held_out->callers);
        free(held_out->trials[condition]);
    }
}
