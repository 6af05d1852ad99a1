#include "models/decision/policy.h"

#include <math.h>

/* Any later look spends half of what is left. */
static const double SHARES[LOOKS] = {0.03, 0.07, 0.2, 0.3};

double policy_look_seconds(size_t look)
{
    return VERIFY_SPEECH_SECONDS * exp2((double)look);
}

static double share_of(Stage stage)
{
    double left = 1;
    for (size_t look = 0; look < stage.earlier_looks; look++)
        left -= look < LOOKS ? SHARES[look] : left / 2;
    if (stage.ended)
        return left;
    return stage.earlier_looks < LOOKS ? SHARES[stage.earlier_looks] : left / 2;
}

double policy_accept_score(const Calibration *calibration, Stage stage, double false_accept_rate)
{
    return calibration_impostor_score(calibration, stage.speech_seconds,
                                      share_of(stage) * false_accept_rate);
}

double policy_reject_score(const Calibration *calibration, Stage stage)
{
    return calibration_target_score(calibration, stage.speech_seconds,
                                    share_of(stage) * FALSE_REJECT_RATE);
}
