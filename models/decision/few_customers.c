#include "models/decision/few_customers.h"

#include <math.h>

#include "common/base/memory.h"
#include "common/base/sort.h"

/* Constants on the scale of scores are in the calibration's impostor deviations. */

/* Two customers who sound alike may as well be one person. Evidence is full from five. */
enum {
    LEAST_COUNT = 3,
    CONFIDENT_COUNT = 5
};

/* Up to a fifth of the pairs are one person under two ids, if they outscore the rest by this. */
static const double SAME_PERSON_GAP = 3.5;

/* The call's nearest neighbour counts for this much, and the voiceprints' own for the rest. */
static const double CALL_WEIGHT = 0.35;

/* Nearest neighbours may exceed the calibration's by this much without any shared sound. */
static const double USUAL_EXCESS = 0.2;

/* So few scores often understate a sound, so the margin is a multiple of any further excess, up to
 * a fixed lead over it. */
static const double MARGIN_PER_EXCESS = 3;
static const double GREATEST_LEAD = 2.1;

static float highest_stranger_pair(const FewCustomers *few)
{
    float pairs[FEW_CUSTOMERS_MAX * FEW_CUSTOMERS_MAX / 2];
    size_t count = 0;
    for (size_t i = 0; i < few->count; i++)
        for (size_t j = 0; j < i; j++)
            pairs[count++] = few->pairs[i][j];
    sort_descending(pairs, count);
    size_t first = howmany(count, 5);
    while (first > 0 && pairs[first - 1] - pairs[first] < SAME_PERSON_GAP * few->unit)
        first--;
    return pairs[first];
}

/* The highest of `scores` against those who are other people than customer `own`. */
static float nearest_stranger(const FewCustomers *few, size_t own, float ceiling,
                              const float *scores)
{
    float nearest = -INFINITY;
    for (size_t j = 0; j < few->count; j++)
        if (j != own && few->pairs[own][j] <= ceiling)
            nearest = MAX(nearest, scores[j]);
    return nearest > -INFINITY ? nearest : ceiling;
}

double few_customers_nearest(const FewCustomers *few)
{
    if (few->count < LEAST_COUNT)
        return 0;
    const float ceiling = highest_stranger_pair(few);
    double mean = 0;
    for (size_t i = 0; i < few->count; i++)
        mean += nearest_stranger(few, i, ceiling, few->pairs[i]) / (double)few->count;
    return CALL_WEIGHT * nearest_stranger(few, 0, ceiling, few->call) + (1 - CALL_WEIGHT) * mean;
}

double few_customers_margin(size_t count, double nearest, const Calibration *calibration)
{
    if (count < LEAST_COUNT || count > FEW_CUSTOMERS_MAX)
        return 0;
    const double usual =
        calibration_impostor_score(calibration, ENROLL_SPEECH_SECONDS, 1 / (double)count);
    const double unit = calibration_impostor_deviation(calibration);
    const double excess = fmax(nearest - usual - USUAL_EXCESS * unit, 0);
    const double confidence = fmin((double)(count - 2) / (CONFIDENT_COUNT - 2), 1);
    return confidence * fmin(MARGIN_PER_EXCESS * excess, excess + GREATEST_LEAD * unit);
}
