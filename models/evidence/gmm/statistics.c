#include "models/evidence/gmm/statistics.h"

#include "common/base/memory.h"

enum {
    HEADER_BYTES = ROUND_UP(sizeof(Statistics), sizeof(Lanes))
};

static size_t array_bytes(const Ubm *ubm, size_t stride)
{
    return ubm->gmm->gaussians * (stride + 1) * sizeof(float);
}

Statistics *statistics_new(const Ubm *ubm, SearchSettings search, size_t stride, Error *error)
{
    Statistics *statistics = memory_new(1, HEADER_BYTES + array_bytes(ubm, stride), error);
    if (!statistics)
        return NULL;
    float *sums = (float *)statistics + HEADER_BYTES / sizeof(float);
    *statistics = (Statistics){.ubm = ubm,
                               .search = search,
                               .stride = stride,
                               .sums = sums,
                               .counts = sums + ubm->gmm->gaussians * stride};
    return statistics;
}

void statistics_free(Statistics *statistics)
{
    if (statistics)
        memory_wipe_free(statistics,
                         HEADER_BYTES + array_bytes(statistics->ubm, statistics->stride));
}

void statistics_add_selected(Statistics *statistics, const float *rows, size_t count,
                             const Selection *selection)
{
    statistics->ubm->kernels->gather_rows(selection->gaussians, selection->posteriors,
                                          statistics->search.top, rows, count, statistics->stride,
                                          statistics->counts, statistics->sums);
    statistics->frames += count;
    for (size_t f = 0; f < count; f++)
        statistics->log_likelihood += selection->log_likelihood.lane[f];
}

void statistics_add(Statistics *statistics, const float *rows, size_t count)
{
    for (size_t first = 0; first < count; first += LANES) {
        const float *block = rows + first * statistics->stride;
        const size_t frames = MIN(LANES, count - first);
        Selection selection;
        search_frames(statistics->ubm, statistics->search, block, frames, statistics->stride,
                      &selection);
        statistics_add_selected(statistics, block, frames, &selection);
    }
}
