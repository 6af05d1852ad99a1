/* Particle swarm optimisation. */
#pragma once

#include <stddef.h>
#include <stdint.h>

#include "common/base/error.h"

enum {
    SWARM_MAX_DIMENSIONS = 128
};

/* Higher is better. It must depend on the position alone; `worker` is below the thread count. */
typedef double (*Fitness)(void *context, const double *position, size_t worker);

typedef struct {
    size_t dimensions;
    Fitness fitness;
    void *context;
    const double *hint; /* where the first particle starts; may be NULL */
} SwarmProblem;

typedef struct {
    size_t particles;
    size_t iterations;
    size_t flat_iterations; /* it stops after this many without a better best */
    double range;           /* particles start within it either way, and never move faster */
    double first_inertia;
    double last_inertia;
    double inertia_share; /* of the iterations, over which the first becomes the last */
    double own_pull;      /* the learning factors, towards a particle's best and the swarm's */
    double swarm_pull;
    uint64_t seed;
    size_t threads;
} SwarmSettings;

typedef struct {
    double position[SWARM_MAX_DIMENSIONS];
    double fitness;
    size_t iterations;
} SwarmResult;

/* The settings of Saeidi et al. */
SwarmSettings swarm_paper_settings(uint64_t seed, size_t threads);

/* The result depends on the seed, and not on the thread count. */
MUST_CHECK bool swarm_maximise(const SwarmProblem *problem, SwarmSettings settings,
                               SwarmResult *result, Error *error);
