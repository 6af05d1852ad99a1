#include "models/train/trials/outcome.h"

static void record_look(const TrialSettings *settings, const Call *call,
                        const Voiceprint *const *claims, Outcome *const *outcomes, size_t count)
{
    for (size_t claim = 0; claim < count; claim++) {
        Outcome *outcome = outcomes[claim];
        outcome->end = call_verdict(call, claims[claim], settings->false_accept_rate);
        if (!outcome->settled) {
            outcome->decision = outcome->end.decision;
            outcome->settled = outcome->end.settled;
        }
        if (outcome->end.scored) {
            outcome->looks[outcome->look_count].score = (float)outcome->end.score;
            outcome->looks[outcome->look_count++].speech_seconds =
                (float)outcome->end.speech_seconds;
        }
    }
}

bool outcomes_play(const TrialSettings *settings, Legs audio, const Voiceprint *const *claims,
                   Outcome *const *outcomes, size_t count, Error *error)
{
    const CallOptions options = {.claims = claims,
                                 .claim_count = count,
                                 .live = true,
                                 .will_match = settings->cohort != NULL,
                                 .search_width = settings->search_width,
                                 .max_speech_seconds = settings->max_speech_seconds};
    Call *call = call_new(settings->model, &options, error);
    if (!call)
        return false;
    call_set_cohort(call, settings->cohort);
    for (size_t used = 0; used < audio.count;) {
        used += call_push(call, audio.samples + used, audio.far ? audio.far + used : NULL,
                          audio.count - used);
        if (call_look_due(call)) {
            call_look(call);
            record_look(settings, call, claims, outcomes, count);
        }
    }
    call_finish(call);
    record_look(settings, call, claims, outcomes, count);
    const bool played = call_check(call, error);
    call_free(call);
    return played;
}
