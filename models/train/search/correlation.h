/* The fitness of Saeidi et al., equation 8: the sum of each feature's correlation with the key.
 *
 * With covariance C and u[i] = 1 / sqrt(C[i][i]), it is u'Ca / sqrt(a'Ca) for weights a. By the
 * Cauchy-Schwarz inequality that is highest at a = u: each weight is the reciprocal of its
 * feature's standard deviation, which after variance normalisation is the plain sum. */
#pragma once

#include "models/train/search/swarm.h"
#include "models/train/ubm/frame_set.h"

typedef struct {
    size_t dimensions;
    double covariance[SWARM_MAX_DIMENSIONS][SWARM_MAX_DIMENSIONS];
} Correlation;

/* Of the frames' leading `dimensions`. Release it with free(). */
MUST_CHECK Correlation *correlation_new(FrameSet frames, size_t dimensions, Error *error);

/* A Fitness on a Correlation. */
double correlation_fitness(void *context, const double *weights, size_t worker);
