/* What is asked of a call, when a live one is looked at, and the thresholds at each look.
 *
 * Each look is one more chance of an error, so the error rate is spent in parts, as in a group
 * sequential test: each look spends a fixed share, and the end of the call gets what is left. By
 * the union bound the whole rate holds, however many looks there are and however they correlate. */
#pragma once

#include "models/decision/calibration.h"
#include "models/decision/verdict.h"

#define FALSE_REJECT_RATE 0.02

enum {
    LOOKS = 4 /* that a live verification takes before its end */
};

typedef enum {
    QUESTION_VERIFY, /* is this the claimed speaker? */
    QUESTION_ENROLL, /* may this audio make a voiceprint? */
    QUESTION_ADD,    /* may it be added to one? */
    QUESTION_SEARCH, /* can it be compared with voiceprints? */
} Question;

typedef struct {
    Question question;
    const Calibration *calibration; /* these two are for thresholds */
    double false_accept_rate;
} Policy;

/* The speech at which a look falls due. It doubles from each look to the next. */
double policy_look_seconds(size_t look);

/* The part of an error rate that a look may spend. */
double policy_share(Stage stage);

typedef struct {
    double score;
    double base; /* policy_accept_score */
    RaisedBy raised_by;
} Threshold;

/* The score that an accept needs: the calibration's, or the highest to which the evidence raises
 * it. A search has no precautions but the margin and the regression: a miss is no safer there. */
Threshold policy_threshold(const Evidence *evidence, Policy policy);

double policy_accept_score(const Calibration *calibration, Stage stage, double false_accept_rate);

/* A network rejects nothing at its first look, whose speech may all be the echo of a greeting. */
double policy_reject_score(const Calibration *calibration, Stage stage);
