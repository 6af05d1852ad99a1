/* A linear projection of a frame's features, on which one UBM chooses its Gaussians. */
#pragma once

#include "common/base/bytes.h"
#include "models/evidence/recipe.h"
#include "models/speech/features/plan.h"

enum {
    VIEW_STRIDE = 2 * LANES
};

typedef struct {
    float weights[VIEW_DIMENSIONS][FEATURES_MAX];
} View;

void view_write(const View *view, const FrontEndPlan *plan, Writer *writer);
void view_read(View *view, const FrontEndPlan *plan, Reader *reader);

/* SpeakerChange LANES of the plan's rows into rows of VIEW_STRIDE. */
void view_project(const View *view, const FrontEndPlan *plan, const float *rows, float *out);
