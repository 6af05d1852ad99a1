#include "models/train/eval/metrics.h"

#include <math.h>
#include <stdlib.h>

#include "common/base/memory.h"

/* The cost of the false-accept rate, where that of the miss rate is 1. */
#define FALSE_ACCEPT_COST ((1 * 0.99) / (10 * 0.01))

static int compare_scores(const void *left, const void *right)
{
    const double a = ((const ScoredTrial *)left)->score;
    const double b = ((const ScoredTrial *)right)->score;
    return (a < b) - (a > b);
}

void metrics_sort(ScoredTrial *trials, size_t count)
{
    qsort(trials, count, sizeof *trials, compare_scores);
}

Sweep sweep_start(const ScoredTrial *sorted, size_t count, const TrialWeights *weights)
{
    Sweep sweep = {sorted, sorted + count, .threshold = INFINITY, .miss_rate = 1};
    if (weights)
        sweep.weights = *weights;
    for (size_t i = 0; !weights && i < count; i++) {
        sweep.weights.targets += sorted[i].target;
        sweep.weights.nontargets += !sorted[i].target;
    }
    return sweep;
}

bool sweep_next(Sweep *sweep)
{
    if (sweep->next == sweep->end || sweep->next->score == -INFINITY)
        return false;
    sweep->threshold = sweep->next->score;
    for (; sweep->next < sweep->end && sweep->next->score == sweep->threshold; sweep->next++) {
        const double weight = sweep->weights.groups ? sweep->weights.groups[sweep->next->group] : 1;
        if (sweep->next->target)
            sweep->hits += weight;
        else
            sweep->false_accepts += weight;
    }
    sweep->miss_rate = 1 - sweep->hits / sweep->weights.targets;
    sweep->false_accept_rate = sweep->false_accepts / sweep->weights.nontargets;
    return true;
}

static void note_miss(const Sweep *sweep, double impostors_per_accept, double *miss_rate)
{
    if (sweep->weights.nontargets >= MAX(sweep->false_accepts, 1) * impostors_per_accept)
        *miss_rate = sweep->miss_rate;
}

Metrics metrics_measure(const ScoredTrial *sorted, size_t count, const TrialWeights *weights)
{
    Sweep sweep = sweep_start(sorted, count, weights);
    Metrics metrics = {NAN, NAN, NAN, NAN};
    if (sweep.weights.targets == 0 || sweep.weights.nontargets == 0)
        return metrics;
    double last_miss_rate = 1;
    double last_gap = 1;
    metrics.min_dcf = 1;
    do {
        const double gap = sweep.miss_rate - sweep.false_accept_rate;
        const double false_accept_cost = FALSE_ACCEPT_COST * sweep.false_accept_rate;
        if (gap > 0) /* it stays here if unscored targets keep the rates from meeting */
            metrics.eer = sweep.miss_rate;
        else if (last_gap > 0)
            metrics.eer =
                last_miss_rate + (sweep.miss_rate - last_miss_rate) * last_gap / (last_gap - gap);
        metrics.min_dcf = MIN(metrics.min_dcf, sweep.miss_rate + false_accept_cost);
        note_miss(&sweep, 100, &metrics.miss_at_1_percent);
        note_miss(&sweep, 1000, &metrics.miss_at_tenth_percent);
        if (gap <= 0 && false_accept_cost > metrics.min_dcf && sweep.false_accept_rate > 0.01)
            break;
        last_miss_rate = sweep.miss_rate;
        last_gap = gap;
    } while (sweep_next(&sweep));
    return metrics;
}

/* By bisection, which is ample for the few thousand points of a plot. */
double probit(double probability)
{
    double deviations = 0;
    for (int halvings = 0; halvings < 40; halvings++)
        deviations += ldexp(erfc(-deviations * M_SQRT1_2) / 2 < probability ? 4 : -4, -halvings);
    return deviations;
}
