/* One false-accept budget for all that a call is asked: several ids, corrected claims, stricter
 * rates, and looks without end. Each test spends a share of its rate. For every rate R, the tests
 * asked at R or stricter spend at most R in all, so by the union bound they accept an impostor
 * with probability at most R. A single claim made at the start spends as a verification does. */
#pragma once

#include "models/decision/policy.h"

enum {
    BUDGET_MAX_RATES = 100
};

/* Start it zeroed. */
typedef struct {
    struct {
        double rate;
        double spent; /* by the tests asked at that rate, as a probability */
    } levels[BUDGET_MAX_RATES];
    size_t count;
} Budget;

/* Spends on a test at `stage` of a claim that was last tested on `earlier_seconds` of speech, or 0.
 * The test is number `place`, from 0, of `count` that divide their spending equally. Returns its
 * share of `rate`, for Stage.share. A budget takes up to BUDGET_MAX_RATES different rates. */
double budget_spend(Budget *budget, double rate, double earlier_seconds, Stage stage, size_t place,
                    size_t count);
