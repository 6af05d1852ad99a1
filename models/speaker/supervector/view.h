/* What one UBM sees of a frame: a few weighted sums of its features. UBMs that look at different
 * parts of the spectrum group the frames differently, and so make different mistakes. */
#pragma once

#include "models/base/bytes.h"
#include "models/features/plan.h"
#include "models/speaker/recipe.h"

enum {
    VIEW_STRIDE = 2 * LANES
};

typedef struct {
    float weights[VIEW_DIMENSIONS][FEATURES_MAX];
} View;

void view_write(const View *view, const FrontEndPlan *plan, Writer *writer);
void view_read(View *view, const FrontEndPlan *plan, Reader *reader);

/* Turns 1 to LANES of the plan's rows into LANES rows of VIEW_STRIDE. */
void view_project(const View *view, const FrontEndPlan *plan, const float *rows, size_t count,
                  float *out);
