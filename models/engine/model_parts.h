/* The inside of a model, for the engine and its trainer. */
#pragma once

#include "models/decision/calibration.h"
#include "models/engine/model.h"
#include "models/engine/recipe.h"
#include "models/engine/scorer.h"
#include "models/evidence/gmm/search.h"
#include "models/speech/features/plan.h"

struct Model {
    char hash[MODEL_HASH_CHARS + 1];
    Recipe recipe;
    FrontEndPlan *plan;
    Ubm *ubms[UBMS_MAX]; /* shared, the women's and the men's, or one for each treatment */
    size_t ubm_count;
    const Scorer *scorer;
    void *scorer_state;
    Calibration calibration;
};

/* The recipe's search, at `width` unless that is 0. */
SearchSettings model_search(const Model *model, size_t width);

/* Whether the UBM may serve a speaker of that sex. */
bool model_ubm_suits(const Model *model, size_t ubm, Sex sex);
