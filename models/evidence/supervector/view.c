#include "models/evidence/supervector/view.h"

void view_write(const View *view, const FrontEndPlan *plan, Writer *writer)
{
    for (size_t d = 0; d < VIEW_DIMENSIONS; d++)
        write_floats(writer, view->weights[d], plan->dimensions);
}

void view_read(View *view, const FrontEndPlan *plan, Reader *reader)
{
    for (size_t d = 0; d < VIEW_DIMENSIONS; d++)
        read_floats(reader, view->weights[d], plan->dimensions, -1e4F, 1e4F);
}

void view_project(const View *view, const FrontEndPlan *plan, const float *rows, float *out)
{
    BandRow sums[VIEW_DIMENSIONS];
    for (size_t d = 0; d < VIEW_DIMENSIONS; d++)
        sums[d] = (BandRow){0, plan->dimensions, view->weights[d]};
    Lanes features[FEATURES_MAX];
    Lanes seen[VIEW_STRIDE] = {0};
    plan->spectrum->from_rows(rows, plan->stride, plan->dimensions, features);
    plan->spectrum->weigh(sums, VIEW_DIMENSIONS, features, seen);
    plan->spectrum->to_rows(seen, VIEW_STRIDE, out, VIEW_STRIDE);
}
