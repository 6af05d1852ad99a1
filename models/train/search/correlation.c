#include "models/train/search/correlation.h"

#include <math.h>

#include "common/base/memory.h"

Correlation *correlation_new(FrameSet frames, size_t dimensions, Error *error)
{
    Correlation *correlation = memory_new(1, sizeof *correlation, error);
    if (!correlation)
        return NULL;
    correlation->dimensions = dimensions;
    double means[SWARM_MAX_DIMENSIONS] = {0};
    for (size_t f = 0; f < frames.count; f++) {
        const float *row = frames.rows + f * frames.stride;
        for (size_t i = 0; i < dimensions; i++) {
            const double share = row[i] / (double)frames.count;
            means[i] += share;
            for (size_t j = 0; j < dimensions; j++)
                correlation->covariance[i][j] += share * row[j];
        }
    }
    for (size_t i = 0; i < dimensions; i++)
        for (size_t j = 0; j < dimensions; j++)
            correlation->covariance[i][j] -= means[i] * means[j];
    return correlation;
}

double correlation_fitness(void *context, const double *weights, size_t worker)
{
    (void)worker;
    const Correlation *correlation = context;
    double sum = 0;
    double key_variance = 0;
    for (size_t i = 0; i < correlation->dimensions; i++) {
        const double *row = correlation->covariance[i];
        double with_key = 0;
        for (size_t j = 0; j < correlation->dimensions; j++)
            with_key += row[j] * weights[j];
        key_variance += weights[i] * with_key;
        sum += row[i] > 0 ? with_key / sqrt(row[i]) : 0;
    }
    return key_variance > 0 ? sum / sqrt(key_variance) : 0;
}
