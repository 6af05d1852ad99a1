/* What the engine concludes about a call. */
#pragma once

#include <stdbool.h>

#define DEFAULT_FALSE_ACCEPT_RATE 0.005
#define VERIFY_SPEECH_SECONDS 3.0
#define ENROLL_SPEECH_SECONDS 15.0

typedef enum {
    DECISION_INCONCLUSIVE,
    DECISION_REJECT,
    DECISION_ACCEPT,
} Decision;

typedef enum {
    REASON_UNCERTAIN,
    REASON_MATCH,
    REASON_MISMATCH,
    REASON_TOO_LITTLE_SPEECH,
    REASON_WRONG_FORMAT, /* the bytes are not audio in the declared encoding */
    REASON_TOO_NOISY,
    REASON_CLIPPED,
    REASON_TWO_VOICES,      /* an enrollment holds more than one speaker */
    REASON_DIFFERENT_VOICE, /* added audio is not the voiceprint's speaker */
} Reason;

typedef struct {
    Decision decision;
    Reason reason;
    bool settled; /* false at a look that wants more speech */
    bool scored;  /* whether the next four mean anything */
    double score; /* normalised against the cohort */
    double raw_score;
    double log_likelihood_ratio; /* calibrated, natural logarithm */
    double threshold;            /* the score that an accept needed */
    double speech_seconds;
    double missing_seconds; /* with REASON_TOO_LITTLE_SPEECH */
} Verdict;

const char *decision_name(Decision decision);
