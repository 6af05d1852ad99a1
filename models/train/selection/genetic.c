#include "models/train/selection/genetic.h"

#include "common/base/memory.h"
#include "common/base/parallel.h"
#include "common/console/progress.h"

#define CROSSOVER_PROBABILITY 0.7
#define MUTATION_PROBABILITY 0.005 /* of each bit */

typedef struct {
    const SubsetProblem *problem;
    SubsetSettings settings;
    double full_error_rate;
    size_t round;
    Candidate *parents;
    Candidate *children;
    double *merits; /* of the parents */
} Population;

static Subset random_subset(size_t feature_count, Rng *rng)
{
    Subset subset = {0};
    for (size_t feature = 0; feature < feature_count; feature++)
        subset_set(&subset, feature, rng_below(rng, 2));
    return subset;
}

/* Parents are drawn by merit, and crossed at one point. */
static Subset breed(const Population *population, Rng *rng)
{
    const size_t feature_count = population->problem->feature_count;
    const size_t size = population->settings.population;
    const Candidate *mother = &population->parents[roulette_spin(rng, population->merits, size)];
    const Candidate *father = &population->parents[roulette_spin(rng, population->merits, size)];
    const size_t cut = rng_uniform(rng, 0, 1) < CROSSOVER_PROBABILITY
                           ? 1 + rng_below(rng, MAX(feature_count - 1, 1))
                           : feature_count;
    Subset child = {0};
    for (size_t feature = 0; feature < feature_count; feature++) {
        const bool inherited = (feature < cut ? mother : father)->subset.has[feature];
        subset_set(&child, feature, inherited != (rng_uniform(rng, 0, 1) < MUTATION_PROBABILITY));
    }
    return child;
}

/* The best parent lives on as the first child. */
static bool bear_child(void *context, size_t item, size_t worker, Error *error)
{
    (void)error;
    const Population *population = context;
    const SubsetProblem *problem = population->problem;
    const size_t size = population->settings.population;
    Candidate *child = &population->children[item];
    if (population->round > 0 && item == 0) {
        *child = *candidate_best(population->parents, size);
        return true;
    }
    Rng rng = rng_new(population->settings.seed, population->round * size + item);
    do
        child->subset = population->round ? breed(population, &rng)
                                          : random_subset(problem->feature_count, &rng);
    while (child->subset.size == 0);
    child->error_rate = problem->error_rate(problem->context, &child->subset, worker);
    child->merit = subset_merit(problem->feature_count, child, population->full_error_rate);
    return true;
}

static bool evolve(Population *population, Candidate *best, Error *error)
{
    const SubsetSettings settings = population->settings;
    Progress progress;
    progress_start(&progress, "Breeding subsets", settings.rounds);
    bool evolved = true;
    for (; evolved && population->round < settings.rounds; population->round++) {
        evolved =
            parallel_for(settings.threads, settings.population, bear_child, population, error);
        for (size_t i = 0; i < settings.population; i++) {
            population->parents[i] = population->children[i];
            population->merits[i] = population->children[i].merit;
        }
        progress_advance(&progress, 1);
    }
    progress_finish(&progress);
    *best = *candidate_best(population->parents, settings.population);
    return evolved;
}

bool genetic_search(const SubsetProblem *problem, SubsetSettings settings, Candidate *best,
                    Error *error)
{
    const Subset all = subset_of_all(problem->feature_count);
    Population population = {
        .problem = problem,
        .settings = settings,
        .full_error_rate = problem->error_rate(problem->context, &all, 0),
        .parents = memory_new(settings.population, sizeof(Candidate), error),
        .children = memory_new(settings.population, sizeof(Candidate), error),
        .merits = memory_new(settings.population, sizeof(double), error),
    };
    const bool evolved = population.parents && population.children && population.merits &&
                         evolve(&population, best, error);
    free(population.parents);
    free(population.children);
    free(population.merits);
    return evolved;
}
