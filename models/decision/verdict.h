/* What is concluded about a call. */
#pragma once

#include "models/evidence/evidence.h"

#define DEFAULT_FALSE_ACCEPT_RATE 0.005

typedef enum {
    DECISION_INCONCLUSIVE,
    DECISION_REJECT,
    DECISION_ACCEPT,
} Decision;

typedef enum {
    RAISED_BY_NOTHING,
    RAISED_BY_ENROLLMENT,    /* it is unlike the calibration's */
    RAISED_BY_COHORT,        /* the call scores high against other customers too */
    RAISED_BY_FEW_CUSTOMERS, /* they sound alike, and are too few for a cohort */
} RaisedBy;

typedef struct {
    Decision decision;
    Reason reason;
    bool settled; /* false at a look that wants more speech */
    bool retried; /* the request repeats an answered one, so it is neither counted nor stored */
    bool replay;  /* even where another reason takes precedence */
    bool scored;  /* whether the next six mean anything */
    double score; /* normalised against the cohort */
    double raw_score;
    double log_likelihood_ratio; /* calibrated, natural logarithm */
    double threshold;            /* the score that an accept needed */
    double base_threshold;       /* the calibration's alone */
    RaisedBy raised_by;
    double speech_seconds;
    double missing_seconds; /* with REASON_TOO_LITTLE_SPEECH */
} Verdict;

const char *decision_name(Decision decision);
