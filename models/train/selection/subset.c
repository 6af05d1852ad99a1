#include "models/train/selection/subset.h"

#include <math.h>

#define QUALITY_WEIGHT 0.7 /* omega */

/* Subsets differ in EER by a few percent, and without a steep power would all lay the same trail.
 */
#define QUALITY_POWER 8
#define LEAST_ERROR_RATE 0.01 /* added to each, so that an EER of 0 has a finite quality */

Subset subset_of_all(size_t feature_count)
{
    Subset subset = {0};
    for (size_t feature = 0; feature < feature_count; feature++)
        subset_set(&subset, feature, true);
    return subset;
}

void subset_set(Subset *subset, size_t feature, bool has)
{
    subset->size = subset->size + has - subset->has[feature];
    subset->has[feature] = has;
}

double subset_quality(size_t feature_count, double error_rate, double full_error_rate)
{
    const double gain = (full_error_rate + LEAST_ERROR_RATE) / (error_rate + LEAST_ERROR_RATE);
    return (double)feature_count * pow(gain, QUALITY_POWER);
}

double subset_merit(size_t feature_count, const Candidate *candidate, double full_error_rate)
{
    return QUALITY_WEIGHT * subset_quality(feature_count, candidate->error_rate, full_error_rate) +
           (1 - QUALITY_WEIGHT) * (double)feature_count / (double)candidate->subset.size;
}

const Candidate *candidate_best(const Candidate *candidates, size_t count)
{
    const Candidate *best = candidates;
    for (size_t i = 1; i < count; i++)
        if (candidates[i].merit > best->merit)
            best = &candidates[i];
    return best;
}

size_t roulette_spin(Rng *rng, const double *weights, size_t count)
{
    double total = 0;
    for (size_t i = 0; i < count; i++)
        total += weights[i];
    double left = rng_uniform(rng, 0, total);
    size_t chosen = 0;
    for (size_t i = 0; i < count && left >= 0; i++) {
        chosen = weights[i] > 0 ? i : chosen;
        left -= weights[i];
    }
    return chosen;
}
