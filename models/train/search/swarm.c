#include "models/train/search/swarm.h"

#include <math.h>
#include <string.h>

#include "common/base/memory.h"
#include "common/base/parallel.h"
#include "common/base/rng.h"
#include "common/console/progress.h"

typedef struct {
    Rng rng;
    double position[SWARM_MAX_DIMENSIONS];
    double velocity[SWARM_MAX_DIMENSIONS];
    double best_position[SWARM_MAX_DIMENSIONS];
    double best_fitness;
} Particle;

/* The swarm's best changes only between iterations, so particles can move in any order. */
typedef struct {
    const SwarmProblem *problem;
    SwarmSettings settings;
    Particle *particles;
    SwarmResult *best;
} Swarm;

SwarmSettings swarm_paper_settings(uint64_t seed, size_t threads)
{
    return (SwarmSettings){
        .particles = 100,
        .iterations = 1000,
        .flat_iterations = 250,
        .range = 5,
        .first_inertia = 0.94,
        .last_inertia = 0.4,
        .inertia_share = 0.7,
        .own_pull = 1,
        .swarm_pull = 1,
        .seed = seed,
        .threads = threads,
    };
}

static void scatter(Swarm *swarm)
{
    const double range = swarm->settings.range;
    const size_t dimensions = swarm->problem->dimensions;
    for (size_t i = 0; i < swarm->settings.particles; i++) {
        Particle *particle = &swarm->particles[i];
        particle->rng = rng_new(swarm->settings.seed, i);
        particle->best_fitness = -INFINITY;
        for (size_t d = 0; d < dimensions; d++)
            particle->position[d] = rng_uniform(&particle->rng, -range, range);
    }
    if (swarm->problem->hint)
        memcpy(swarm->particles[0].position, swarm->problem->hint, dimensions * sizeof(double));
}

static void move(const Swarm *swarm, Particle *particle)
{
    const SwarmSettings *settings = &swarm->settings;
    const double cooled = MIN(1, (double)swarm->best->iterations /
                                     (settings->inertia_share * (double)settings->iterations));
    const double inertia =
        settings->first_inertia + cooled * (settings->last_inertia - settings->first_inertia);
    for (size_t d = 0; d < swarm->problem->dimensions; d++) {
        const double here = particle->position[d];
        const double own = rng_uniform(&particle->rng, 0, settings->own_pull);
        const double shared = rng_uniform(&particle->rng, 0, settings->swarm_pull);
        const double velocity = inertia * particle->velocity[d] +
                                own * (particle->best_position[d] - here) +
                                shared * (swarm->best->position[d] - here);
        particle->velocity[d] = MAX(-settings->range, MIN(velocity, settings->range));
        particle->position[d] += particle->velocity[d];
    }
}

static bool fly(void *context, size_t item, size_t worker, Error *error)
{
    (void)error;
    const Swarm *swarm = context;
    Particle *particle = &swarm->particles[item];
    if (swarm->best->iterations > 0)
        move(swarm, particle);
    const double fitness =
        swarm->problem->fitness(swarm->problem->context, particle->position, worker);
    if (fitness > particle->best_fitness) {
        particle->best_fitness = fitness;
        memcpy(particle->best_position, particle->position, sizeof particle->position);
    }
    return true;
}

static bool take_better_best(Swarm *swarm)
{
    const double before = swarm->best->fitness;
    for (size_t i = 0; i < swarm->settings.particles; i++) {
        const Particle *particle = &swarm->particles[i];
        if (particle->best_fitness > swarm->best->fitness) {
            swarm->best->fitness = particle->best_fitness;
            memcpy(swarm->best->position, particle->best_position, sizeof particle->position);
        }
    }
    return swarm->best->fitness > before;
}

bool swarm_maximise(const SwarmProblem *problem, SwarmSettings settings, SwarmResult *result,
                    Error *error)
{
    Particle *particles = memory_new(settings.particles, sizeof *particles, error);
    if (!particles)
        return false;
    Swarm swarm = {problem, settings, particles, result};
    *result = (SwarmResult){.fitness = -INFINITY};
    scatter(&swarm);
    Progress progress;
    progress_start(&progress, "Flying the swarm", settings.iterations);
    bool flown = true;
    for (size_t flat = 0;
         flown && result->iterations < settings.iterations && flat < settings.flat_iterations;
         result->iterations++) {
        flown = parallel_for(settings.threads, settings.particles, fly, &swarm, error);
        flat = take_better_best(&swarm) ? 0 : flat + 1;
        progress_advance(&progress, 1);
    }
    progress_finish(&progress);
    free(particles);
    return flown;
}
