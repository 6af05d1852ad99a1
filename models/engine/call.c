#include "models/engine/call.h"

#include <math.h>

#include "common/base/memory.h"
#include "models/decision/decide.h"
#include "models/engine/analysers.h"
#include "models/engine/model_parts.h"

/* Added audio must pass as a verification at this rate. A refusal costs only a better voiceprint.
 */
static const double ADD_FALSE_ACCEPT_RATE = 0.02;

struct Call {
    const Model *model;
    FrontEnd *front_end;
    Analysers analysers;
    bool live;
    bool will_enroll;
    size_t frames;
    size_t max_frames;
    size_t looks;
    Evidence evidence; /* at the latest look */
    CohortScores cohort;
    const void *claim_views[];
};

Call *call_new(const Model *model, const CallOptions *options, Error *error)
{
    Call *call = memory_new(1, sizeof *call + options->claim_count * sizeof(void *), error);
    if (!call)
        return NULL;
    const double frames = options->max_speech_seconds / front_end_seconds(model->plan, 1);
    call->model = model;
    call->live = options->live;
    call->will_enroll = options->will_enroll;
    call->max_frames = frames > 0 ? (size_t)ceil(frames - 1e-9) : SIZE_MAX;
    for (size_t c = 0; c < options->claim_count; c++)
        call->claim_views[c] = voiceprint_view(options->claims[c]);
    const ScorerOptions scoring = {.claims = call->claim_views,
                                   .claim_count = options->claim_count,
                                   .will_enroll = options->will_enroll,
                                   .will_match = options->will_match ||
                                                 options->will_enroll, /* to check added audio */
                                   .sex = options->sex,
                                   .search_width = options->search_width};
    if ((call->front_end = front_end_new(model->plan, error)) &&
        analysers_start(&call->analysers, model, call->front_end, &scoring, error))
        return call;
    call_free(call);
    return NULL;
}

void call_free(Call *call)
{
    if (!call)
        return;
    analysers_free(&call->analysers);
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

/* Analyses the next frames, if the front end has any. */
static bool analyse_frames(Call *call)
{
    Frames frames = front_end_read(call->front_end);
    frames.count = MIN(frames.count, call->max_frames - call->frames);
    if (frames.count == 0)
        return false;
    analysers_add(&call->analysers, frames);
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
        if (analyse_frames(call))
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
    while (analyse_frames(call))
        ;
    analysers_end_recording(&call->analysers, last);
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

void call_set_cohort(Call *call, const CustomerCohort *cohort)
{
    call->cohort.cohort = cohort;
    if (evidence_is_scorable(&call->evidence))
        customer_cohort_score(&call->cohort, analysers_scorer_state(&call->analysers));
}

static void sum_up(Call *call, bool ended)
{
    call->evidence =
        analysers_look(&call->analysers, (Stage){scored_seconds(call), call->looks, ended});
    call_set_cohort(call, call->cohort.cohort);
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

bool call_check(const Call *call, Error *error)
{
    return !call->analysers.failed || error_set(error, "%s", call->analysers.error.message);
}

double call_margin(const Call *call, const Voiceprint *voiceprint)
{
    return voiceprint_margin(call->model, voiceprint);
}

static Evidence score_claim(const Call *call, const Voiceprint *claimed)
{
    Evidence evidence = call->evidence;
    if (claimed && evidence_is_scorable(&evidence)) {
        evidence.score = call->model->scorer->score(analysers_scorer_state(&call->analysers),
                                                    voiceprint_view(claimed));
        evidence.margin = call_margin(call, claimed);
    }
    return evidence;
}

Evidence call_evidence(const Call *call, const Voiceprint *claimed)
{
    Evidence evidence = score_claim(call, claimed);
    if (claimed && evidence_is_scorable(&evidence))
        evidence.cohort = customer_cohort_fit(&call->cohort, claimed);
    return evidence;
}

Policy call_policy(const Call *call, Question question, double false_accept_rate)
{
    return (Policy){question, &call->model->calibration, false_accept_rate};
}

Verdict call_verdict(const Call *call, const Voiceprint *claimed, double false_accept_rate)
{
    const Policy policy = call_policy(call, QUESTION_VERIFY, false_accept_rate);
    Evidence evidence = score_claim(call, claimed);
    const Verdict verdict = decide(&evidence, policy);
    if (verdict.decision != DECISION_ACCEPT)
        return verdict;
    evidence.cohort = customer_cohort_fit(&call->cohort, claimed);
    return decide(&evidence, policy);
}

double call_match(const Call *call, const Voiceprint *voiceprint)
{
    if (!evidence_is_scorable(&call->evidence))
        return -INFINITY;
    return call->model->scorer->match(analysers_scorer_state(&call->analysers),
                                      voiceprint_view(voiceprint));
}

double call_match_threshold(const Call *call, double false_match_rate)
{
    return policy_accept_score(&call->model->calibration, call->evidence.stage, false_match_rate);
}

double call_threshold(const Call *call, const Voiceprint *voiceprint, double false_match_rate)
{
    const Evidence evidence = call_evidence(call, voiceprint);
    return policy_threshold(&evidence, call_policy(call, QUESTION_SEARCH, false_match_rate)).score;
}

ImpostorTrials call_impostor_trials(const Call *call, const Voiceprint *caller,
                                    double false_accept_rate)
{
    if (!evidence_is_scorable(&call->evidence))
        return (ImpostorTrials){0};
    return customer_cohort_trials(&call->cohort, caller, call->evidence.stage.speech_seconds,
                                  false_accept_rate);
}

Voiceprint *call_voiceprint(const Call *call, const Voiceprint *previous, Error *error)
{
    if (!call_check(call, error))
        return NULL;
    return voiceprint_make(call->model, analysers_scorer_state(&call->analysers),
                           call->evidence.stage.speech_seconds, previous, error);
}

bool call_enroll(Call *call, const Voiceprint *previous, Voiceprint **voiceprint, Verdict *verdict,
                 Error *error)
{
    Evidence *evidence = &call->evidence;
    *voiceprint = NULL;
    if (!call->will_enroll || !evidence->stage.ended)
        return error_set(error, "the call is not a finished enrollment");
    evidence->different_voice =
        previous && call_verdict(call, previous, ADD_FALSE_ACCEPT_RATE).decision != DECISION_ACCEPT;
    *verdict = decide(evidence, (Policy){.question = previous ? QUESTION_ADD : QUESTION_ENROLL});
    if (verdict->decision != DECISION_ACCEPT)
        return call_check(call, error);
    return (*voiceprint = call_voiceprint(call, previous, error)) != NULL;
}
