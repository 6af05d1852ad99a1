#include "models/engine/enrollment_check.h"

#include <math.h>

#include "common/base/memory.h"
#include "models/engine/model_parts.h"

/* The share of one-speaker enrollments that the comparisons of their recordings may refuse. */
static const double HONEST_REFUSAL_RATE = 0.01;

/* A voiceprint of less speech is too unlike those that the calibration measured. */
static const double LEAST_EARLIER_SECONDS = 10;

/* An unfamiliar voiceprint raises its owner's scores too, by about this share of its margin. */
static const double MARGIN_SHARE = 0.6;

typedef struct {
    const Model *model;
    void *all; /* the scorer's state for the whole enrollment */
    size_t frames;

    /* The comparison under way. Recordings too short to score are taken together. */
    Voiceprint *earlier;
    void *later; /* a scorer's state */
    size_t later_frames;

    size_t comparisons;
    double worst_excess; /* of a score over its threshold */
    double worst_seconds;
} EnrollmentCheck;

/* The score against `earlier` below which later speech is taken for another voice. */
static double same_voice_threshold(const Model *model, const Voiceprint *earlier,
                                   double speech_seconds)
{
    return calibration_target_score(&model->calibration, speech_seconds, HONEST_REFUSAL_RATE) +
           MARGIN_SHARE * voiceprint_margin(model, earlier);
}

void *enrollment_check_new(const Model *model, void *scorer_state, Error *error)
{
    EnrollmentCheck *check = memory_new(1, sizeof *check, error);
    if (!check)
        return NULL;
    *check = (EnrollmentCheck){model, scorer_state, .worst_excess = INFINITY};
    return check;
}

static void drop_comparison(EnrollmentCheck *check)
{
    if (check->later)
        check->model->scorer->analyser.free(check->later);
    voiceprint_free(check->earlier);
    check->later = NULL;
    check->earlier = NULL;
    check->later_frames = 0;
}

static void free_check(void *state)
{
    EnrollmentCheck *check = state;
    drop_comparison(check);
    free(check);
}

static void add(void *state, Frames frames)
{
    EnrollmentCheck *check = state;
    check->frames += frames.count;
    if (check->later) {
        check->model->scorer->analyser.add(check->later, frames);
        check->later_frames += frames.count;
    }
}

static bool finish_comparison(EnrollmentCheck *check, Error *error)
{
    const Model *model = check->model;
    const double seconds = front_end_seconds(model->plan, check->later_frames);
    if (seconds < model_least_speech(model).verify_seconds)
        return true;
    if (!model->scorer->analyser.look(
            check->later, &(Evidence){.stage = {.speech_seconds = seconds, .ended = true}}, error))
        return false;
    const double excess = model->scorer->match(check->later, voiceprint_view(check->earlier)) -
                          same_voice_threshold(model, check->earlier, seconds);
    if (excess < check->worst_excess) {
        check->worst_excess = excess;
        check->worst_seconds = seconds;
    }
    check->comparisons++;
    drop_comparison(check);
    return true;
}

static bool start_comparison(EnrollmentCheck *check, Error *error)
{
    const Model *model = check->model;
    const double seconds = front_end_seconds(model->plan, check->frames);
    if (check->later || seconds < LEAST_EARLIER_SECONDS)
        return true;
    return model->scorer->analyser.look(check->all, &(Evidence){.stage.speech_seconds = seconds},
                                        error) &&
           (check->earlier = voiceprint_make(model, check->all, 0, NULL, error)) &&
           (check->later = model->scorer->start(
                model->scorer_parameters,
                &(ScorerOptions){.will_match = true, .leader = check->all}, error));
}

static bool end_recording(void *state, bool last, Error *error)
{
    EnrollmentCheck *check = state;
    return finish_comparison(check, error) && (last || start_comparison(check, error));
}

/* The comparisons share the refusal rate (Bonferroni), which lowers the threshold of each. */
static bool look(void *state, Evidence *evidence, Error *error)
{
    (void)error;
    const EnrollmentCheck *check = state;
    const Calibration *calibration = &check->model->calibration;
    const double shared_rate = HONEST_REFUSAL_RATE / (double)MAX(check->comparisons, 1);
    const double allowance =
        calibration_target_score(calibration, check->worst_seconds, HONEST_REFUSAL_RATE) -
        calibration_target_score(calibration, check->worst_seconds, shared_rate);
    evidence->two_voices = check->worst_excess + allowance < 0;
    return true;
}

const Analyser ENROLLMENT_CHECK = {
    .add = add, .end_recording = end_recording, .look = look, .free = free_check};
