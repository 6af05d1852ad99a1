/* The checks between a finished call and its voiceprint. */
#include "models/base/memory.h"
#include "models/speaker/call_parts.h"
#include "models/speaker/voices.h"

/* Of honest attempts, for each check that compares two recordings. */
static const double HONEST_REFUSAL_RATE = 0.015;

/* Several recordings may be over different lines, so their sides are only asked to be as alike as
 * a true caller's short call and voiceprint. */
static double one_voice_score(const Call *call)
{
    const Calibration *calibration = &call->model->calibration;
    if (call->recordings == 1)
        return calibration->one_voice_score;
    return MIN(calibration->one_voice_score,
               calibration_target_score(calibration, VERIFY_SPEECH_SECONDS, HONEST_REFUSAL_RATE));
}

/* Sets `*reason` to REASON_MATCH if the speech passes. */
static bool check_voices(const Call *call, const Voiceprint *previous, Reason *reason, Error *error)
{
    const double seconds = call->stage.speech_seconds;
    *reason = REASON_MATCH;
    if (previous &&
        call_match(call, previous) <
            calibration_target_score(&call->model->calibration, seconds, HONEST_REFUSAL_RATE)) {
        *reason = REASON_DIFFERENT_VOICE;
    } else if (seconds >= ENROLL_SPEECH_SECONDS) {
        double score = 0;
        if (!voices_score(call->model, call->excerpt, &score, error))
            return false;
        if (score < one_voice_score(call))
            *reason = REASON_TWO_VOICES;
    }
    return true;
}

bool call_enroll(Call *call, const Voiceprint *previous, Voiceprint **voiceprint, Verdict *verdict,
                 Error *error)
{
    *voiceprint = NULL;
    if (!call->excerpt || !call->stage.ended)
        return error_set(error, "the call is not a finished enrollment");
    if (!call_is_usable(call, previous ? VERIFY_SPEECH_SECONDS : ENROLL_SPEECH_SECONDS, verdict))
        return true;
    if (!check_voices(call, previous, &verdict->reason, error))
        return false;
    if (verdict->reason != REASON_MATCH)
        return true;
    *voiceprint =
        voiceprint_from_tally(call->model, call->tally, verdict->speech_seconds, previous, error);
    verdict->decision = *voiceprint ? DECISION_ACCEPT : DECISION_INCONCLUSIVE;
    return *voiceprint != NULL;
}
