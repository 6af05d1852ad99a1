#include "models/train/selection/colony.h"

#include <math.h>

#include "common/base/memory.h"
#include "common/base/parallel.h"
#include "common/console/progress.h"

#define FIRST_PHEROMONE 1.0
#define PHEROMONE_POWER 1.0 /* alpha */
#define HEURISTIC_POWER 0.1 /* beta */
#define EVAPORATION 0.2     /* rho */

enum {
    PATIENCE_STEPS = 10
};

typedef struct {
    const SubsetProblem *problem;
    SubsetSettings settings;
    double full_error_rate;
    double heuristics[FEATURES_MAX]; /* each feature's quality on its own */
    double pheromones[FEATURES_MAX];
    size_t round;
    Candidate *ants;
    Progress progress;
} Colony;

static void prepare(Colony *colony)
{
    const SubsetProblem *problem = colony->problem;
    const Subset all = subset_of_all(problem->feature_count);
    colony->full_error_rate = problem->error_rate(problem->context, &all, 0);
    for (size_t feature = 0; feature < problem->feature_count; feature++) {
        Subset alone = {0};
        subset_set(&alone, feature, true);
        colony->heuristics[feature] =
            subset_quality(problem->feature_count, problem->error_rate(problem->context, &alone, 0),
                           colony->full_error_rate);
        colony->pheromones[feature] = FIRST_PHEROMONE;
    }
}

/* Equation 6. */
static size_t choose_next(const Colony *colony, const Subset *path, Rng *rng)
{
    double appeals[FEATURES_MAX];
    for (size_t feature = 0; feature < colony->problem->feature_count; feature++)
        appeals[feature] = path->has[feature]
                               ? 0
                               : pow(colony->pheromones[feature], PHEROMONE_POWER) *
                                     pow(colony->heuristics[feature], HEURISTIC_POWER);
    return roulette_spin(rng, appeals, colony->problem->feature_count);
}

/* An ant's subset is its path up to its lowest EER. */
static bool walk(void *context, size_t item, size_t worker, Error *error)
{
    (void)error;
    Colony *colony = context;
    const SubsetProblem *problem = colony->problem;
    Rng rng = rng_new(colony->settings.seed, colony->round * colony->settings.population + item);
    Candidate *ant = &colony->ants[item];
    *ant = (Candidate){.error_rate = INFINITY};
    Subset path = {0};
    while (path.size < MIN(problem->feature_count, ant->subset.size + PATIENCE_STEPS)) {
        subset_set(&path,
                   path.size ? choose_next(colony, &path, &rng)
                             : rng_below(&rng, problem->feature_count),
                   true);
        const double error_rate = problem->error_rate(problem->context, &path, worker);
        if (error_rate < ant->error_rate)
            *ant = (Candidate){.subset = path, .error_rate = error_rate};
    }
    ant->merit = subset_merit(problem->feature_count, ant, colony->full_error_rate);
    progress_advance(&colony->progress, 1);
    return true;
}

/* Equation 8: every ant lays its merit on its features, and the round's best does so twice. */
static void lay_trails(Colony *colony, const Candidate *leader)
{
    for (size_t feature = 0; feature < colony->problem->feature_count; feature++) {
        double laid = leader->subset.has[feature] * leader->merit;
        for (size_t i = 0; i < colony->settings.population; i++)
            laid += colony->ants[i].subset.has[feature] * colony->ants[i].merit;
        colony->pheromones[feature] = (1 - EVAPORATION) * colony->pheromones[feature] + laid;
    }
}

bool colony_search(const SubsetProblem *problem, SubsetSettings settings, Candidate *best,
                   Error *error)
{
    Candidate *ants = memory_new(settings.population, sizeof *ants, error);
    if (!ants)
        return false;
    Colony colony = {problem, settings, .ants = ants};
    progress_start(&colony.progress, "Walking the ants", settings.rounds * settings.population);
    prepare(&colony);
    *best = (Candidate){0};
    bool walked = true;
    for (; walked && colony.round < settings.rounds; colony.round++) {
        walked = parallel_for(settings.threads, settings.population, walk, &colony, error);
        const Candidate *leader = candidate_best(ants, settings.population);
        if (leader->merit > best->merit)
            *best = *leader;
        lay_trails(&colony, leader);
    }
    progress_finish(&colony.progress);
    free(ants);
    return walked;
}
