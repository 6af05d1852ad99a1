#include "models/decision/policy.h"

#include <math.h>

#include "models/decision/cohort.h"

/* Any later look spends half of what is left. A network can decide most calls at the first. */
static const double GMM_SHARES[LOOKS] = {0.03, 0.07, 0.2, 0.3};
static const double NETWORK_SHARES[LOOKS] = {0.15, 0.1, 0.2, 0.2};

double policy_look_seconds(size_t look)
{
    return VERIFY_SPEECH_SECONDS * exp2((double)look);
}

double policy_share(Stage stage)
{
    if (stage.share > 0)
        return stage.share;
    const double *shares = stage.by_network ? NETWORK_SHARES : GMM_SHARES;
    double left = 1;
    for (size_t look = 0; look < stage.earlier_looks; look++)
        left -= look < LOOKS ? shares[look] : left / 2;
    if (stage.ended)
        return left;
    return stage.earlier_looks < LOOKS ? shares[stage.earlier_looks] : left / 2;
}

double policy_accept_score(const Calibration *calibration, Stage stage, double false_accept_rate)
{
    return calibration_impostor_score(calibration, stage.speech_seconds,
                                      policy_share(stage) * false_accept_rate);
}

static void raise_to(Threshold *threshold, double score, RaisedBy cause)
{
    if (score > threshold->score) {
        threshold->score = score;
        threshold->raised_by = cause;
    }
}

/* A search asks for rates far rarer than a cohort's few scores can show. So the calibration gives
 * the tail, and the cohort only how far above it this call's impostors lie at the default rate. */
static double search_excess(const Evidence *evidence, const Calibration *calibration, double rate)
{
    const double shown = fmax(rate, DEFAULT_FALSE_ACCEPT_RATE);
    return cohort_impostor_score(evidence->cohort, shown) -
           calibration_impostor_score(calibration, evidence->stage.speech_seconds, shown);
}

Threshold policy_threshold(const Evidence *evidence, Policy policy)
{
    const double base =
        policy_accept_score(policy.calibration, evidence->stage, policy.false_accept_rate);
    const double rate = policy_share(evidence->stage) * policy.false_accept_rate;
    Threshold threshold = {base, base, RAISED_BY_NOTHING};
    raise_to(&threshold, base + evidence->margin, RAISED_BY_ENROLLMENT);
    if (policy.question == QUESTION_SEARCH) {
        raise_to(&threshold, base + search_excess(evidence, policy.calibration, rate),
                 RAISED_BY_COHORT);
        return threshold;
    }
    raise_to(&threshold, cohort_impostor_score(evidence->cohort, rate), RAISED_BY_COHORT);
    raise_to(&threshold, cohort_rival_score(evidence->cohort), RAISED_BY_COHORT);
    raise_to(&threshold,
             base + few_customers_margin(evidence->cohort.others + 1, evidence->cohort.nearest,
                                         policy.calibration),
             RAISED_BY_FEW_CUSTOMERS);
    return threshold;
}

double policy_reject_score(const Calibration *calibration, Stage stage)
{
    if (stage.by_network && stage.earlier_looks == 0 && !stage.ended)
        return -INFINITY;
    return calibration_target_score(calibration, stage.speech_seconds,
                                    policy_share(stage) * FALSE_REJECT_RATE);
}
