#include "models/engine/voices.h"

#include <math.h>

#include "common/base/memory.h"
#include "models/engine/model_parts.h"
#include "models/engine/turns.h"

/* Of honest enrollments of several recordings; their comparisons share it. */
static const double HONEST_REFUSAL_RATE = 0.01;

/* With less, a voiceprint is too unlike those that the calibration measured. */
static const double LEAST_EARLIER_SECONDS = 10;

/* Every voice scores higher against an unfamiliar voiceprint, but not its owner by all of the
 * margin. */
static const double MARGIN_SHARE = 0.6;

struct Voices {
    const Model *model;
    Turns *turns;
    double one_voice_score;
    size_t frames;

    /* A later recording is scored against all that came before it. Short ones are taken together.
     */
    Voiceprint *earlier;
    Tally *later;
    size_t later_frames;
    size_t comparisons;
    struct {
        double margin, speech_seconds;
    } worst;

    bool failed;
    Error error;
};

double voices_least_score(const Model *model, const Voiceprint *earlier, double speech_seconds,
                          double honest_rate)
{
    return calibration_target_score(&model->calibration, speech_seconds, honest_rate) +
           MARGIN_SHARE * voiceprint_margin(model, earlier);
}

Voices *voices_new(const Model *model, Error *error)
{
    Voices *voices = memory_new(1, sizeof *voices, error);
    if (!voices)
        return NULL;
    voices->model = model;
    voices->one_voice_score = voices->worst.margin = INFINITY;
    if ((voices->turns = turns_new(model->plan, error)))
        return voices;
    free(voices);
    return NULL;
}

static void drop_comparison(Voices *voices)
{
    if (voices->later)
        voices->model->scorer->tally_free(voices->later);
    voiceprint_free(voices->earlier);
    voices->later = NULL;
    voices->earlier = NULL;
    voices->later_frames = 0;
}

void voices_free(Voices *voices)
{
    if (!voices)
        return;
    drop_comparison(voices);
    turns_free(voices->turns);
    free(voices);
}

void voices_add(Voices *voices, Frames frames)
{
    turns_add(voices->turns, frames);
    voices->frames += frames.count;
    if (voices->later) {
        voices->model->scorer->add(voices->later, frames);
        voices->later_frames += frames.count;
    }
}

static void compare(Voices *voices, double speech_seconds)
{
    const Model *model = voices->model;
    model->scorer->look(voices->later);
    const double score = model->scorer->match(voices->later, voices->earlier);
    const double margin =
        score - voices_least_score(model, voices->earlier, speech_seconds, HONEST_REFUSAL_RATE);
    if (margin < voices->worst.margin) {
        voices->worst.margin = margin;
        voices->worst.speech_seconds = speech_seconds;
    }
    voices->comparisons++;
    drop_comparison(voices);
}

void voices_end_recording(Voices *voices, Tally *all)
{
    const Model *model = voices->model;
    voices->one_voice_score = fmin(voices->one_voice_score, turns_conclude(voices->turns));
    const double later_seconds = front_end_seconds(model->plan, voices->later_frames);
    if (later_seconds >= VERIFY_SPEECH_SECONDS)
        compare(voices, later_seconds);
    if (!all || voices->later || voices->failed ||
        front_end_seconds(model->plan, voices->frames) < LEAST_EARLIER_SECONDS)
        return;
    model->scorer->look(all);
    voices->failed =
        !(voices->earlier = voiceprint_from_tally(model, all, 0, NULL, &voices->error)) ||
        !(voices->later =
              model->scorer->tally_new(model, &(CallOptions){.will_match = true}, &voices->error));
}

double voices_one_voice_score(const Voices *voices)
{
    return voices->one_voice_score;
}

bool voices_judge(const Voices *voices, bool *several, Error *error)
{
    const Calibration *calibration = &voices->model->calibration;
    const double seconds = voices->worst.speech_seconds;
    const double shared_rate = HONEST_REFUSAL_RATE / (double)MAX(voices->comparisons, 1);
    const double allowance = calibration_target_score(calibration, seconds, HONEST_REFUSAL_RATE) -
                             calibration_target_score(calibration, seconds, shared_rate);
    *several = voices->one_voice_score < calibration->one_voice_score ||
               voices->worst.margin + allowance < 0;
    return !voices->failed || error_set(error, "%s", voices->error.message);
}
