/* Score calibration: tables of the upper quantiles of impostors' scores and the lower quantiles of
 * true callers', by the amount of speech, and a logistic regression for the likelihood ratio. */
#pragma once

#include "common/base/bytes.h"
#include "models/decision/familiarity.h"

#define LAXEST_FALSE_ACCEPT_RATE 0.05

/* Trials show a rate only if they are enough to expect this many errors at it. */
enum {
    ERRORS_TO_SHOW_RATE = 30
};

enum {
    TAIL_DURATIONS = 25,
    TAIL_RATES = 12,
    LLR_TERMS = 4
};

/* The score that is exceeded at a given rate. Rows are evenly spaced in inverse duration (3 s
 * divided by the seconds of speech) from 0 to 1; columns are evenly spaced in normal deviates.
 * With less than 3 s all scores fall: true callers' are extrapolated, and impostors' are held. */
typedef struct {
    float scores[TAIL_DURATIONS][TAIL_RATES];
} Tail;

typedef struct {
    size_t impostor_trials; /* 0 in a model without a calibration */
    size_t target_trials;
    Tail impostors;
    Tail negated_targets;
    float llr_weights[LLR_TERMS];
    Familiarity familiarity;
} Calibration;

/* The standard normal deviate that is exceeded with probability `rate`. */
double normal_deviate(double rate);

double tail_inverse_duration(double speech_seconds);
double tail_row_inverse_duration(size_t row);
double tail_column_deviate(size_t column);

/* The score that `rate` of impostors exceed. */
double calibration_impostor_score(const Calibration *calibration, double speech_seconds,
                                  double rate);

/* The deviation of the normal distribution that has the impostors' upper tail, at the second look.
 * It is the unit in which a rule may be stated for any model. 1 without a calibration. */
double calibration_impostor_deviation(const Calibration *calibration);

/* The score that `rate` of true callers fall below. */
double calibration_target_score(const Calibration *calibration, double speech_seconds, double rate);

/* The log likelihood ratio is the dot product of these and the weights. */
void calibration_llr_terms(double score, double speech_seconds, double terms[LLR_TERMS]);
double calibration_llr(const Calibration *calibration, double score, double speech_seconds);

/* The lowest rate that the trials show, or the default if they do not reach that far. */
double calibration_strictest_rate(const Calibration *calibration);

void calibration_write(const Calibration *calibration, Writer *writer);
void calibration_read(Calibration *calibration, Reader *reader);
