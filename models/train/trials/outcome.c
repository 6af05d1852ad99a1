#include "models/train/trials/outcome.h"

#include <math.h>

#include "models/engine/call_parts.h"

static void record_look(const Bench *bench, const Call *call, Outcome *const *outcomes,
                        size_t count)
{
    for (size_t claim = 0; claim < count; claim++) {
        Outcome *outcome = outcomes[claim];
        outcome->end = call_verdict(call, claim, bench->false_accept_rate);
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

bool outcomes_play(const Bench *bench, Audio audio, const Voiceprint *const *claims,
                   Outcome *const *outcomes, size_t count, Error *error)
{
    const CallOptions options = {
        .claims = claims, .claim_count = count, .live = true, .search_width = bench->search_width};
    Call *call = call_new(bench->model, &options, error);
    if (!call)
        return false;
    if (bench->max_speech_seconds > 0)
        call->max_frames = (size_t)ceil(
            bench->max_speech_seconds / front_end_seconds(bench->model->plan, 1) - 1e-9);
    for (size_t used = 0; used < audio.count;) {
        used += call_push(call, audio.samples + used, audio.count - used);
        if (call_look_due(call)) {
            call_look(call);
            record_look(bench, call, outcomes, count);
        }
    }
    call_finish(call);
    record_look(bench, call, outcomes, count);
    call_free(call);
    return true;
}
