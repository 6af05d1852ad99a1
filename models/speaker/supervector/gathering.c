#include "models/speaker/supervector/gathering.h"

#include "models/base/memory.h"

bool gathering_init(Gathering *gathering, Background background, Error *error)
{
    *gathering = (Gathering){.background = background};
    for (size_t u = 0; u < background.ubm_count; u++) {
        gathering->statistics[u] =
            statistics_new(background.ubms[u], background.search, background.plan->stride, error);
        if (!gathering->statistics[u])
            return false;
    }
    return true;
}

void gathering_destroy(Gathering *gathering)
{
    for (size_t u = 0; u < UBMS_MAX; u++)
        statistics_free(gathering->statistics[u]);
}

static void add_through_view(Gathering *gathering, size_t u, const float *rows, size_t count)
{
    const Background *background = &gathering->background;
    for (size_t first = 0; first < count; first += LANES) {
        const float *block = rows + first * background->plan->stride;
        const size_t frames = MIN(LANES, count - first);
        float seen[LANES * VIEW_STRIDE];
        Selection selection;
        view_project(&background->views[u], background->plan, block, frames, seen);
        search_frames(background->ubms[u], background->search, seen, frames, VIEW_STRIDE,
                      &selection);
        statistics_add_selected(gathering->statistics[u], block, frames, &selection);
    }
}

void gathering_add(Gathering *gathering, const float *rows, size_t count)
{
    for (size_t u = 0; u < gathering->background.ubm_count; u++) {
        if (gathering->background.views)
            add_through_view(gathering, u, rows, count);
        else
            statistics_add(gathering->statistics[u], rows, count);
    }
}

const float *gathering_sums(const Gathering *gathering, size_t gaussian, float *count)
{
    const size_t each = gathering->background.ubms[0]->gmm->gaussians;
    const Statistics *statistics = gathering->statistics[gaussian / each];
    *count = statistics->counts[gaussian % each];
    return statistics->sums + gaussian % each * statistics->stride;
}
