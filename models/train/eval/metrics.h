/* Error rates over every threshold. Rates are fractions, and a trial is accepted when its score is
 * at or above the threshold. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef struct {
    double score; /* -INFINITY for a trial that no threshold accepts; never NaN */
    bool target;
    uint32_t group; /* its place in a TrialWeights */
} ScoredTrial;

/* How many times each group of trials counts, and what all trials then add up to. */
typedef struct {
    const double *groups; /* NULL for once each */
    double targets;
    double nontargets;
} TrialWeights;

/* Each is NaN without trials of both kinds, or with too few impostors to show its rate. */
typedef struct {
    double eer;     /* between the two nearest thresholds, on a straight line */
    double min_dcf; /* NIST 2002: a miss costs 10, a false accept 1, and 1% are targets; divided
                       by the cost of accepting nobody */
    double miss_at_1_percent;
    double miss_at_tenth_percent;
} Metrics;

/* A walk along the DET curve, from accepting nobody to accepting every trial with a score. */
typedef struct {
    const ScoredTrial *next;
    const ScoredTrial *end;
    TrialWeights weights;
    double hits;
    double false_accepts;
    double threshold;
    double miss_rate;
    double false_accept_rate;
} Sweep;

/* Puts the highest score first, as everything below needs. */
void metrics_sort(ScoredTrial *trials, size_t count);

/* `weights` may be NULL, here and below, to count each trial once. */
Metrics metrics_measure(const ScoredTrial *sorted, size_t count, const TrialWeights *weights);

Sweep sweep_start(const ScoredTrial *sorted, size_t count, const TrialWeights *weights);

/* Lowers the threshold to the next score; false if there is none. */
bool sweep_next(Sweep *sweep);

/* The number of standard deviations below which a normal distribution holds `probability`. */
double probit(double probability);
