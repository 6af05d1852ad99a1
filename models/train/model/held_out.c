#include "models/train/model/held_out.h"

#include "common/base/memory.h"
#include "common/base/parallel.h"
#include "common/console/progress.h"
#include "models/train/data/speaker_audio.h"
#include "models/train/line/line.h"

enum {
    CONDITION_RECORDED,
    CONDITION_SIMULATED,
    CONDITIONS
};

/* One condition's trials. Every speaker calls as every other one of the same sex. */
typedef struct {
    const Training *training;
    size_t condition;
    TrialSettings settings;
    Enrollment *enrollments;
    Outcome *outcomes; /* [caller][claimed] */
    Progress progress;
} Job;

static const Speaker *speaker_of(const Job *job, size_t place)
{
    return &job->training->corpus->speakers[job->training->held_out.numbers[place]];
}

static bool has_repeat_calls(const Job *job, size_t place)
{
    return speaker_sessions(job->training->corpus, speaker_of(job, place)) > 1;
}

/* Each side of a trial has its own line, and its own sessions where the speaker has several. */
static bool read_side(const Job *job, size_t place, bool calling, Audio *audio, Error *error)
{
    const Training *training = job->training;
    const Sessions sessions =
        calling && has_repeat_calls(job, place) ? SESSIONS_ODD : SESSIONS_EVEN;
    Rng rng = training_rng(training, DRAW_CALIBRATION, 2 * place + calling);
    return speaker_audio(training->corpus, speaker_of(job, place), sessions, audio, error) &&
           (job->condition == CONDITION_RECORDED ||
            line_simulate(training->noise, &rng, audio->samples, audio->count, error));
}

static bool enroll_speaker(void *context, size_t place, size_t worker, Error *error)
{
    (void)worker;
    Job *job = context;
    Audio audio = {0};
    const bool enrolled = read_side(job, place, false, &audio, error) &&
                          enroll_audio(&job->settings, audio, speaker_of(job, place)->sex,
                                       &job->enrollments[place], error);
    free(audio.samples);
    progress_advance(&job->progress, 1);
    return enrolled;
}

/* A speaker with one session enrolls its first half, and calls with its second. */
static bool play_halves(const Job *job, size_t place, Audio call, Outcome *outcome, Error *error)
{
    const size_t half = call.count / 2;
    Audio audio = {0};
    Enrollment enrollment = {0};
    bool played = read_side(job, place, false, &audio, error) &&
                  enroll_audio(&job->settings, (Audio){audio.samples, half},
                               speaker_of(job, place)->sex, &enrollment, error);
    const Voiceprint *claim = enrollment.voiceprint;
    if (played && claim)
        played = outcomes_play(&job->settings, (Legs){call.samples + half, NULL, half}, &claim,
                               &outcome, 1, error);
    voiceprint_free(enrollment.voiceprint);
    free(audio.samples);
    return played;
}

static bool play_speaker(void *context, size_t place, size_t worker, Error *error)
{
    (void)worker;
    Job *job = context;
    const size_t speakers = job->training->held_out.count;
    const bool repeats = has_repeat_calls(job, place);
    const Voiceprint *claims[HELD_OUT_MAX];
    Outcome *outcomes[HELD_OUT_MAX];
    size_t count = 0;
    for (size_t other = 0; other < speakers; other++) {
        claims[count] = job->enrollments[other].voiceprint;
        outcomes[count] = &job->outcomes[place * speakers + other];
        count += claims[count] && speaker_of(job, other)->sex == speaker_of(job, place)->sex &&
                 (other != place || repeats);
    }
    Audio audio = {0};
    const bool played = read_side(job, place, true, &audio, error) &&
                        outcomes_play(&job->settings, (Legs){audio.samples, NULL, audio.count},
                                      claims, outcomes, count, error) &&
                        (repeats || play_halves(job, place, audio,
                                                &job->outcomes[place * speakers + place], error));
    free(audio.samples);
    progress_advance(&job->progress, 1);
    return played;
}

static bool add_evidence(const Job *job, Observations *observations, Error *error)
{
    const size_t speakers = job->training->held_out.count;
    for (size_t claimed = 0; claimed < speakers; claimed++) {
        const Sex sex = speaker_of(job, claimed)->sex;
        if (!observations_add_enrollment(observations, job->condition, sex,
                                         &job->enrollments[claimed], error))
            return false;
        for (size_t caller = 0; caller < speakers; caller++)
            if (!observations_add_trial(observations, job->condition, sex,
                                        caller == claimed ? LABEL_TARGET : LABEL_NONTARGET,
                                        &job->outcomes[caller * speakers + claimed], error))
                return false;
    }
    return true;
}

static bool run_condition(Job *job, Observations *observations, Error *error)
{
    const size_t speakers = job->training->held_out.count;
    const size_t threads = job->training->threads;
    const bool done = (job->enrollments = memory_new(speakers, sizeof(Enrollment), error)) &&
                      (job->outcomes = memory_new(speakers * speakers, sizeof(Outcome), error)) &&
                      parallel_for(threads, speakers, enroll_speaker, job, error) &&
                      parallel_for(threads, speakers, play_speaker, job, error) &&
                      add_evidence(job, observations, error);
    enrollments_free(job->enrollments, speakers);
    free(job->outcomes);
    job->outcomes = NULL;
    return done;
}

bool held_out_evidence(const Training *training, const Model *model, Observations *observations,
                       Error *error)
{
    Job job = {.training = training,
               .settings = {.model = model, .false_accept_rate = DEFAULT_FALSE_ACCEPT_RATE}};
    bool done = true;
    progress_start(&job.progress, "Calibrating", 2 * training->held_out.count * CONDITIONS);
    for (; done && job.condition < CONDITIONS; job.condition++)
        done = run_condition(&job, observations, error);
    progress_finish(&job.progress);
    return done;
}
