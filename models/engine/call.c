#include "models/engine/call.h"

#include <math.h>

#include "common/base/memory.h"
#include "models/engine/call_parts.h"

Call *call_new(const Model *model, const CallOptions *options, Error *error)
{
    Call *call = memory_new(1, sizeof *call + options->claim_count * sizeof(Voiceprint *), error);
    if (!call)
        return NULL;
    call->model = model;
    call->live = options->live;
    call->max_frames = SIZE_MAX;
    for (size_t c = 0; c < options->claim_count; c++)
        call->claims[c] = options->claims[c];
    CallOptions kept = *options;
    kept.claims = call->claims;
    kept.will_match |= options->will_enroll; /* added audio is matched with the voiceprint */

    if ((call->front_end = front_end_new(model->plan, error)) &&
        (call->quality = quality_new(front_end_gate(call->front_end), error)) &&
        (call->tally = model->scorer->tally_new(model, &kept, error)) &&
        (!options->will_enroll || (call->voices = voices_new(model, error))))
        return call;
    call_free(call);
    return NULL;
}

void call_free(Call *call)
{
    if (!call)
        return;
    voices_free(call->voices);
    if (call->tally)
        call->model->scorer->tally_free(call->tally);
    quality_free(call->quality);
    front_end_free(call->front_end);
    free(call);
}

static double scored_seconds(const Call *call)
{
    return front_end_seconds(call->model->plan, call->frames);
}

bool call_look_due(const Call *call)
{
    return call->live && !call->evidence.stage.ended && call->looks < LOOKS &&
           scored_seconds(call) >= policy_look_seconds(call->looks);
}

/* Scores the next frames, if the front end has any. */
static bool score_frames(Call *call)
{
    Frames frames = front_end_read(call->front_end);
    frames.count = MIN(frames.count, call->max_frames - call->frames);
    if (frames.count == 0)
        return false;
    call->model->scorer->add(call->tally, frames);
    if (call->voices)
        voices_add(call->voices, frames);
    call->frames += frames.count;
    return true;
}

size_t call_push(Call *call, const int16_t *samples, size_t count)
{
    if (count == 0 || call->evidence.stage.ended)
        return count;
    size_t used = 0;
    while (!call_look_due(call)) {
        if (call->frames == call->max_frames)
            return count;
        if (score_frames(call))
            continue;
        if (used == count)
            break;
        used += front_end_push(call->front_end, samples + used, count - used);
    }
    return used;
}

size_t call_wanted_samples(const Call *call)
{
    return front_end_wanted_samples(call->front_end);
}

Gate *call_gate(const Call *call)
{
    return front_end_gate(call->front_end);
}

static void finish_recording(Call *call, bool last)
{
    front_end_finish(call->front_end);
    while (score_frames(call))
        ;
    if (call->voices)
        voices_end_recording(call->voices, last ? NULL : call->tally);
}

void call_next_recording(Call *call)
{
    if (call->evidence.stage.ended)
        return;
    finish_recording(call, false);
    front_end_restart(call->front_end);
}

double call_speech_seconds(const Call *call)
{
    return front_end_seconds(call->model->plan,
                             call->frames + front_end_pending_frames(call->front_end));
}

static void sum_up(Call *call, bool ended)
{
    call->evidence.stage = (Stage){
        .speech_seconds = scored_seconds(call), .earlier_looks = call->looks, .ended = ended};
    call->evidence.audio_problem = quality_problem(call->quality);
    if (call->frames > 0)
        call->model->scorer->look(call->tally);
}

void call_look(Call *call)
{
    if (!call_look_due(call))
        return;
    sum_up(call, false);
    call->looks++;
}

void call_finish(Call *call)
{
    if (call->evidence.stage.ended)
        return;
    finish_recording(call, true);
    sum_up(call, true);
}

bool call_is_usable(const Call *call, double least_seconds, Verdict *refusal)
{
    const bool enrolls = least_seconds > VERIFY_SPEECH_SECONDS;
    *refusal =
        decide(&call->evidence, (Policy){.question = enrolls ? QUESTION_ENROLL : QUESTION_SEARCH});
    return refusal->decision == DECISION_ACCEPT;
}

double call_margin(const Call *call, const Voiceprint *voiceprint)
{
    return voiceprint_margin(call->model, voiceprint);
}

Evidence call_evidence(const Call *call, const Voiceprint *claimed)
{
    Evidence evidence = call->evidence;
    if (claimed && evidence_is_scorable(&evidence)) {
        evidence.score = call->model->scorer->score(call->tally, claimed);
        evidence.margin = call_margin(call, claimed);
    }
    return evidence;
}

Policy call_policy(const Call *call, Question question, double false_accept_rate)
{
    return (Policy){question, &call->model->calibration, false_accept_rate};
}

Verdict call_verdict(const Call *call, size_t claim, double false_accept_rate)
{
    const Evidence evidence = call_evidence(call, call->claims[claim]);
    return decide(&evidence, call_policy(call, QUESTION_VERIFY, false_accept_rate));
}

double call_match(const Call *call, const Voiceprint *voiceprint)
{
    if (!evidence_is_scorable(&call->evidence))
        return -INFINITY;
    return call->model->scorer->match(call->tally, voiceprint);
}

double call_match_threshold(const Call *call, double false_match_rate)
{
    return policy_accept_score(&call->model->calibration, call->evidence.stage, false_match_rate);
}
