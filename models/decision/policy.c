#include "models/decision/policy.h"

static const struct {
    double speech_seconds;
    double share;
} SCHEDULE[LOOKS] = {{VERIFY_SPEECH_SECONDS, 0.03}, {6, 0.07}, {12, 0.2}, {24, 0.3}};

double policy_look_seconds(size_t look)
{
    return SCHEDULE[look].speech_seconds;
}

static double share_of(Stage stage)
{
    if (!stage.ended)
        return SCHEDULE[stage.earlier_looks].share;
    double left = 1;
    for (size_t look = 0; look < stage.earlier_looks; look++)
        left -= SCHEDULE[look].share;
    return left;
}

double policy_accept_score(const Calibration *calibration, Stage stage, double false_accept_rate)
{
    return stage.margin + calibration_impostor_score(calibration, stage.speech_seconds,
                                                     share_of(stage) * false_accept_rate);
}

Verdict policy_judge(const Calibration *calibration, Stage stage, double score,
                     double false_accept_rate)
{
    Verdict verdict = {
        .scored = true,
        .score = score,
        .log_likelihood_ratio = calibration_llr(calibration, score, stage.speech_seconds),
        .threshold = policy_accept_score(calibration, stage, false_accept_rate),
        .speech_seconds = stage.speech_seconds,
    };
    if (score >= verdict.threshold) {
        verdict.decision = DECISION_ACCEPT;
        verdict.reason = REASON_MATCH;
    } else if (score < calibration_target_score(calibration, stage.speech_seconds,
                                                share_of(stage) * FALSE_REJECT_RATE)) {
        verdict.decision = DECISION_REJECT;
        verdict.reason = REASON_MISMATCH;
    }
    verdict.settled = stage.ended || verdict.decision != DECISION_INCONCLUSIVE;
    return verdict;
}

const char *decision_name(Decision decision)
{
    static const char *const names[] = {"inconclusive", "reject", "accept"};
    return names[decision];
}
