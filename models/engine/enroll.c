/* The checks between a finished call and its voiceprint. */
#include "models/engine/call_parts.h"

/* Of honest attempts to add audio; unfamiliar voiceprints add a few more. */
static const double HONEST_REFUSAL_RATE = 0.01;

static bool is_another_voice(const Call *call, const Voiceprint *previous)
{
    return call_match(call, previous) < voices_least_score(call->model, previous,
                                                           call->evidence.stage.speech_seconds,
                                                           HONEST_REFUSAL_RATE);
}

bool call_enroll(Call *call, const Voiceprint *previous, Voiceprint **voiceprint, Verdict *verdict,
                 Error *error)
{
    Evidence *evidence = &call->evidence;
    *voiceprint = NULL;
    if (!call->voices || !evidence->stage.ended)
        return error_set(error, "the call is not a finished enrollment");
    if (!voices_judge(call->voices, &evidence->two_voices, error))
        return false;
    evidence->different_voice = previous && is_another_voice(call, previous);
    *verdict = decide(evidence, (Policy){.question = previous ? QUESTION_ADD : QUESTION_ENROLL});
    if (verdict->decision != DECISION_ACCEPT)
        return true;
    *voiceprint =
        voiceprint_from_tally(call->model, call->tally, verdict->speech_seconds, previous, error);
    return *voiceprint != NULL;
}
