/* What can be asked of a call as of its latest look: scores, thresholds, verdicts and voiceprints.
 */
#pragma once

#include "models/decision/policy.h"
#include "models/engine/customer_cohort.h"

typedef struct Call Call;

/* Lets other customers raise the call's thresholds. The call must be one that will match, and the
 * cohort, which may be NULL, must outlive it. */
void call_set_cohort(Call *call, const CustomerCohort *cohort);

/* Fails if an analyser has. The evidence then says so, and leads to no score and no accept. */
MUST_CHECK bool call_check(const Call *call, Error *error);

/* What the latest look found, for decide(). It scores `claimed` unless that is NULL: one of the
 * options' claims or, in a call that will match, any voiceprint of the model. After call_enroll it
 * includes the check against the previous voiceprint. */
Evidence call_evidence(const Call *call, const Voiceprint *claimed);

Policy call_policy(const Call *call, Question question, double false_accept_rate);

/* decide() on the audio alone, at the latest look; always settled after call_finish. Over all of
 * its looks a call accepts at most `false_accept_rate` of same-sex impostors. The rate must be
 * within the model's range. To save time, the threshold allows for the cohort only where that
 * matters. */
Verdict call_verdict(const Call *call, const Voiceprint *claimed, double false_accept_rate);

/* Scores any voiceprint of the call's model at the latest look, in a few microseconds; several
 * threads may do so at once. Returns -INFINITY when the audio cannot be scored. */
double call_match(const Call *call, const Voiceprint *voiceprint);

/* The call_match score that a familiar same-sex stranger's voiceprint reaches with probability
 * `false_match_rate` over all of the call's looks. Any rate in (0, 0.5) will do: below the model's
 * range the impostors' tail is extrapolated. */
double call_match_threshold(const Call *call, double false_match_rate);

/* A score as a calibrated log-likelihood ratio, which is one scale for all models. */
double call_llr(const Call *call, double score);

/* That threshold, as raised for one voiceprint by its margin and the cohort. It takes as long as a
 * hundred matches, so ask only of one that has reached call_match_threshold. */
double call_threshold(const Call *call, const Voiceprint *voiceprint, double false_match_rate);

/* How many of the cohort would accept this call, which is known to be from `caller`. */
ImpostorTrials call_impostor_trials(const Call *call, const Voiceprint *caller,
                                    double false_accept_rate);

/* Whether the blocks from position `first` up to `end` are not the claimed voice. */
MUST_CHECK bool call_part_is_another(Call *call, size_t first, size_t end,
                                     const Voiceprint *claimed, bool *another, Error *error);

/* The same of the latest 7 s. It is false unless there is earlier speech too. */
MUST_CHECK bool call_latest_is_another(Call *call, const Voiceprint *claimed, bool *another,
                                       Error *error);

/* Makes a voiceprint of the speech at the latest look, with none of call_enroll's checks. */
MUST_CHECK Voiceprint *call_voiceprint(const Call *call, const Voiceprint *previous, Error *error);

/* Makes a voiceprint after call_finish, on top of `previous` unless that is NULL. Audio that will
 * not do is no error: `*voiceprint` is NULL and the verdict is inconclusive, with the reason.
 * Otherwise the verdict is an accept and the caller owns the voiceprint. */
MUST_CHECK bool call_enroll(Call *call, const Voiceprint *previous, Voiceprint **voiceprint,
                            Verdict *verdict, Error *error);
