#include "models/engine/call_score.h"

#include <math.h>

#include "common/base/memory.h"
#include "models/decision/decide.h"
#include "models/engine/call_state.h"
#include "models/engine/model_parts.h"

/* Added audio must pass as a verification at this rate. */
static const double ADD_FALSE_ACCEPT_RATE = 0.02;

/* Part of a call is another voice unless it would pass as the claimed one at this rate. */
static const double PART_FALSE_ACCEPT_RATE = 0.05;

static const void *scorer_state(const Call *call)
{
    return analysers_scorer_state(&call->feed.analysers);
}

bool call_check(const Call *call, Error *error)
{
    return !call->feed.analysers.failed ||
           error_set(error, "%s", call->feed.analysers.error.message);
}

void call_set_cohort(Call *call, const CustomerCohort *cohort)
{
    call->cohort.cohort = cohort;
    if (evidence_is_scorable(&call->feed.evidence))
        customer_cohort_score(&call->cohort, scorer_state(call));
}

static Evidence score_claim(const Call *call, const Voiceprint *claimed)
{
    Evidence evidence = call->feed.evidence;
    if (claimed && evidence_is_scorable(&evidence)) {
        evidence.score =
            call->feed.model->scorer->score(scorer_state(call), voiceprint_view(claimed));
        evidence.margin = voiceprint_margin(call->feed.model, claimed);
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
    return (Policy){question, &call->feed.model->calibration, false_accept_rate};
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
    if (!evidence_is_scorable(&call->feed.evidence))
        return -INFINITY;
    return call->feed.model->scorer->match(scorer_state(call), voiceprint_view(voiceprint));
}

double call_match_threshold(const Call *call, double false_match_rate)
{
    return policy_accept_score(&call->feed.model->calibration, call->feed.evidence.stage,
                               false_match_rate);
}

double call_llr(const Call *call, double score)
{
    return calibration_llr(&call->feed.model->calibration, score,
                           call->feed.evidence.stage.speech_seconds);
}

double call_threshold(const Call *call, const Voiceprint *voiceprint, double false_match_rate)
{
    const Evidence evidence = call_evidence(call, voiceprint);
    return policy_threshold(&evidence, call_policy(call, QUESTION_SEARCH, false_match_rate)).score;
}

ImpostorTrials call_impostor_trials(const Call *call, const Voiceprint *caller,
                                    double false_accept_rate)
{
    if (!evidence_is_scorable(&call->feed.evidence))
        return (ImpostorTrials){0};
    return customer_cohort_trials(&call->cohort, caller, call->feed.evidence.stage.speech_seconds,
                                  false_accept_rate);
}

static bool is_another(const Call *call, Blocks part, const Voiceprint *claimed, bool *another,
                       Error *error)
{
    Excerpt excerpt = {0};
    const bool scored = excerpt_make(&excerpt, call->feed.model, part, (ExcerptOptions){0}, error);
    *another = scored && excerpt.state &&
               excerpt_score(&excerpt, voiceprint_view(claimed)) <
                   voiceprint_margin(call->feed.model, claimed) +
                       calibration_impostor_score(&call->feed.model->calibration,
                                                  MAX(excerpt.seconds, VERIFY_SPEECH_SECONDS),
                                                  PART_FALSE_ACCEPT_RATE);
    excerpt_clear(&excerpt);
    return scored;
}

bool call_part_is_another(Call *call, size_t first, size_t end, const Voiceprint *claimed,
                          bool *another, Error *error)
{
    Blocks part = caller_speech_audible(call->feed.speech);
    part = blocks_first(part, blocks_before(part, end));
    part = blocks_last(part, part.count - blocks_before(part, first));
    return is_another(call, part, claimed, another, error);
}

bool call_latest_is_another(Call *call, const Voiceprint *claimed, bool *another, Error *error)
{
    const Blocks all = caller_speech_audible(call->feed.speech);
    *another = false;
    return all.count <= TAKEOVER_WINDOW_BLOCKS ||
           is_another(call, blocks_last(all, TAKEOVER_WINDOW_BLOCKS), claimed, another, error);
}

Voiceprint *call_voiceprint(const Call *call, const Voiceprint *previous, Error *error)
{
    if (!call_check(call, error))
        return NULL;
    return voiceprint_make(call->feed.model, scorer_state(call),
                           call->feed.evidence.stage.speech_seconds, previous, error);
}

bool call_enroll(Call *call, const Voiceprint *previous, Voiceprint **voiceprint, Verdict *verdict,
                 Error *error)
{
    Evidence *evidence = &call->feed.evidence;
    *voiceprint = NULL;
    if (!call->enrolls || !evidence->stage.ended)
        return error_set(error, "the call is not a finished enrollment");
    evidence->different_voice =
        previous && call_verdict(call, previous, ADD_FALSE_ACCEPT_RATE).decision != DECISION_ACCEPT;
    *verdict = decide(evidence, (Policy){.question = previous ? QUESTION_ADD : QUESTION_ENROLL});
    if (verdict->decision != DECISION_ACCEPT)
        return call_check(call, error);
    return (*voiceprint = call_voiceprint(call, previous, error)) != NULL;
}
