/* Choosing a recipe's features on some of a corpus's speakers, and checking the choice on others.
 */
#pragma once

#include "models/evidence/recipe.h"
#include "models/train/eval/metrics.h"
#include "models/train/selection/panel.h"
#include "models/train/selection/subset.h"

enum {
    SELECTION_LEAST_SPEAKERS = 3 /* on a panel, so that two share a sex */
};

typedef struct {
    const Corpus *corpus;
    const Recipe *recipe;
    const NoiseBank *noise; /* may be NULL */
    size_t speakers;        /* for the search; fewer if that would leave too few for the check */
    size_t gaussians;       /* a multiple of LANES */
    SubsetSearch search;
    SubsetSettings settings;
} SelectionTask;

typedef struct {
    size_t speaker_count;
    size_t simulated_count; /* of the speakers: those without a second session */
    Metrics all;
    Metrics chosen;
} PanelResult;

typedef struct {
    Subset subset;
    PanelResult seen;
    PanelResult unseen; /* by the search and by its UBM */
} SelectionResult;

/* The result depends on the seed, and not on the thread count. */
MUST_CHECK bool selection_run(const SelectionTask *task, SelectionResult *result, Error *error);

/* Takes out of a recipe the features that are not in the subset, and fits the rest to that. */
void selection_apply(const Subset *subset, Recipe *recipe);
