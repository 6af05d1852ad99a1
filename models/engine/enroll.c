/* The checks between a finished call and its voiceprint. */
#include "models/engine/call_parts.h"

/* Of honest attempts to add audio; unfamiliar voiceprints add a few more. */
static const double HONEST_REFUSAL_RATE = 0.01;

static bool is_another_voice(const Call *call, const Voiceprint *previous)
{
    return call_match(call, previous) < voices_least_score(call->model, previous,
                                                           call->stage.speech_seconds,
                                                           HONEST_REFUSAL_RATE);
}

bool call_enroll(Call *call, const Voiceprint *previous, Voiceprint **voiceprint, Verdict *verdict,
                 Error *error)
{
    bool several = false;
    *voiceprint = NULL;
    if (!call->voices || !call->stage.ended)
        return error_set(error, "the call is not a finished enrollment");
    if (!call_is_usable(call, previous ? VERIFY_SPEECH_SECONDS : ENROLL_SPEECH_SECONDS, verdict))
        return true;
    if (!voices_judge(call->voices, &several, error))
        return false;
    verdict->reason = previous && is_another_voice(call, previous) ? REASON_DIFFERENT_VOICE
                      : several                                    ? REASON_TWO_VOICES
                                                                   : REASON_MATCH;
    if (verdict->reason != REASON_MATCH)
        return true;
    *voiceprint =
        voiceprint_from_tally(call->model, call->tally, verdict->speech_seconds, previous, error);
    verdict->decision = *voiceprint ? DECISION_ACCEPT : DECISION_INCONCLUSIVE;
    return *voiceprint != NULL;
}
