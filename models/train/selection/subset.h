/* What the ant colony and the genetic algorithm share: the problem of choosing features, and one
 * measure of a choice. */
#pragma once

#include <stddef.h>
#include <stdint.h>

#include "common/base/error.h"
#include "common/base/rng.h"
#include "models/speech/features/feature_list.h"

typedef struct {
    bool has[FEATURES_MAX];
    size_t size;
} Subset;

typedef struct {
    size_t feature_count;
    /* The EER of a subset that is not empty. It must depend on the subset alone, though it may be
     * quickest for one like the worker's last. */
    double (*error_rate)(void *context, const Subset *subset, size_t worker);
    void *context;
} SubsetProblem;

typedef struct {
    size_t population; /* ants or individuals */
    size_t rounds;     /* iterations or generations */
    uint64_t seed;
    size_t threads;
} SubsetSettings;

typedef struct {
    Subset subset;
    double error_rate;
    double merit;
} Candidate;

/* Finds the best candidate that it can. That depends on the seed, and not on the thread count. */
typedef bool (*SubsetSearch)(const SubsetProblem *problem, SubsetSettings settings, Candidate *best,
                             Error *error);

Subset subset_of_all(size_t feature_count);

void subset_set(Subset *subset, size_t feature, bool has);

/* Aghdam's verification quality, which the paper leaves undefined. It is the feature count for the
 * EER of all features, so that it has the scale of equation 7's other term. */
double subset_quality(size_t feature_count, double error_rate, double full_error_rate);

/* Equation 7: 0.7 of the quality, and 0.3 of the feature count over the subset's size. */
double subset_merit(size_t feature_count, const Candidate *candidate, double full_error_rate);

/* The first of those with the highest merit. */
const Candidate *candidate_best(const Candidate *candidates, size_t count);

/* An index, with chances in proportion to `weights`, of which some must be positive. */
size_t roulette_spin(Rng *rng, const double *weights, size_t count);
