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
    const Scorer *scorer;
    void *scorer_parameters;
    Calibration calibration;
};
