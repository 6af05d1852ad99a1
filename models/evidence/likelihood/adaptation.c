#include "models/evidence/likelihood/adaptation.h"

#include <math.h>
#include <string.h>

#include "common/base/memory.h"

static const float MAX_COUNT = 1e9F;

/* The MAP offset is f / (n + r), for n frames that sum to f deviations from the mean. So an earlier
 * offset times its own n + r gives its f back, and more speech just adds to both. */
void adaptation_estimate(const Statistics *statistics, const Adaptation *previous, double relevance,
                         float *counts, int8_t *offsets)
{
    const Gmm *gmm = statistics->ubm->gmm;
    for (size_t g = 0; g < gmm->gaussians; g++) {
        float earlier = 0;
        if (previous)
            memcpy(&earlier, previous->counts + g * sizeof earlier, sizeof earlier);
        const float count = statistics->counts[g];
        for (size_t d = 0, at = g * gmm->dimensions; d < gmm->dimensions; d++, at++) {
            float sum = (statistics->sums[g * statistics->stride + d] - count * gmm->means[at]) *
                        OFFSET_STEPS / sqrtf(gmm->variances[at]);
            if (previous)
                sum += (float)previous->offsets[at] * (earlier + (float)relevance);
            const float offset = sum / (earlier + count + (float)relevance);
            offsets[at] = (int8_t)lrintf(MIN(MAX(offset, -INT8_MAX), INT8_MAX));
        }
        if (counts)
            counts[g] = MIN(earlier + count, MAX_COUNT);
    }
}

float adaptation_bias(const int8_t *offsets, size_t dimensions)
{
    int squares = 0;
    for (size_t d = 0; d < dimensions; d++)
        squares += offsets[d] * offsets[d];
    return (float)squares / (-2.0F * OFFSET_STEPS * OFFSET_STEPS);
}

bool adaptation_write(size_t ubm, const Statistics *statistics, const Adaptation *previous,
                      double relevance, Writer *payload, Error *error)
{
    const Gmm *gmm = statistics->ubm->gmm;
    const size_t size = gmm->gaussians * (sizeof(float) + gmm->dimensions);
    float *counts = memory_new(1, size, error);
    if (!counts)
        return false;
    adaptation_estimate(statistics, previous, relevance, counts,
                        (int8_t *)(counts + gmm->gaussians));
    write_u32(payload, ubm);
    write_bytes(payload, counts, size);
    memory_wipe_free(counts, size);
    return true;
}

Adaptation *adaptation_view(const Gmm *shape, size_t ubm_count, Reader *payload, size_t *view_bytes,
                            Error *error)
{
    *view_bytes = sizeof(Adaptation) + shape->gaussians * sizeof(float);
    Adaptation *view = memory_new(1, *view_bytes, error);
    if (!view)
        return NULL;
    view->ubm = read_u32(payload, 0, ubm_count - 1);
    view->counts = payload->rest.bytes;
    read_floats(payload, view->biases, shape->gaussians, 0, MAX_COUNT); /* only to check them */
    view->offsets = (const int8_t *)read_bytes(payload, shape->gaussians * shape->dimensions);
    for (size_t g = 0; view->offsets && g < shape->gaussians; g++)
        view->biases[g] = adaptation_bias(view->offsets + g * shape->dimensions, shape->dimensions);
    return view;
}
