/* When a live call is looked at, and what a score decides.
 *
 * Each look is one more chance of an error, so the looks share out the error rate: each spends a
 * fixed part of it, and the end of the call gets what is left. However the scores at the looks are
 * related and however long the call is, the parts add up to no more than the whole. */
#pragma once

#include "models/decision/calibration.h"
#include "models/decision/verdict.h"

#define FALSE_REJECT_RATE 0.02

enum {
    LOOKS = 4
};

/* Where a call stands. */
typedef struct {
    double speech_seconds;
    size_t earlier_looks;
    bool ended;
    double margin; /* what the claimed voiceprint adds to the score that an accept needs */
} Stage;

double policy_look_seconds(size_t look);

double policy_accept_score(const Calibration *calibration, Stage stage, double false_accept_rate);

/* Fills in all but the raw score. */
Verdict policy_judge(const Calibration *calibration, Stage stage, double score,
                     double false_accept_rate);
