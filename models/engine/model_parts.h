/* The inside of a model, for the engine and its trainer. */
#pragma once

#include "models/decision/calibration.h"
#include "models/engine/model_file.h"
#include "models/evidence/scorer.h"

struct Model {
    char hash[MODEL_HASH_CHARS + 1];
    Recipe recipe;
    FrontEndPlan *plan;
    Ubm *ubms[UBMS_MAX]; /* shared, the women's and the men's, or one for each treatment */
    size_t ubm_count;
    const Scorer *gmm_scorer; /* the recipe's */
    void *gmm_parameters;
    const Scorer *scorer; /* the same, or the network's around it */
    void *scorer_parameters;
    Calibration calibration;
};
