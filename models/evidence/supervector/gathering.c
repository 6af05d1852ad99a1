#include "models/evidence/supervector/gathering.h"

#include <string.h>

#include "common/base/memory.h"

/* Steps to the unit in 16 bits: of a frame as it comes, and of a mean of normalised ones. */
static const float HELD_STEPS = 128;
static const float MEAN_STEPS = 512;

struct Gathering {
    Background background;
    size_t bytes;
    size_t held_frames;
    int16_t *held;

    /* The frames that are no longer held, by UBM and Gaussian. */
    bool released;
    int16_t *means;
    float counts[];
};

static size_t gaussians_of(const Background *background)
{
    return background->ubms[0]->gmm->gaussians;
}

void background_add(const Background *background, size_t ubm, const float *rows, size_t count,
                    Totals *totals)
{
    const size_t stride = background->plan->stride;
    for (size_t first = 0; first < count; first += LANES) {
        const float *block = rows + first * stride;
        const size_t frames = MIN(LANES, count - first);
        float seen[LANES * VIEW_STRIDE];
        Selection selection;
        if (background->views)
            view_project(&background->views[ubm], background->plan, block, seen);
        search_frames(background->ubms[ubm], background->search, background->views ? seen : block,
                      frames, background->views ? VIEW_STRIDE : stride, &selection);
        background->ubms[ubm]->kernels->gather_rows(selection.gaussians, selection.posteriors,
                                                    background->search.top, block, frames, stride,
                                                    totals->counts, totals->sums);
    }
}

Gathering *gathering_new(Background background, Error *error)
{
    const size_t stride = background.plan->stride;
    const size_t gaussians = background.ubm_count * gaussians_of(&background);
    const size_t bytes = sizeof(Gathering) + gaussians * sizeof(float) +
                         (gaussians + HELD_FRAMES) * stride * sizeof(int16_t);
    Gathering *gathering = memory_new(1, bytes, error);
    if (!gathering)
        return NULL;
    gathering->background = background;
    gathering->bytes = bytes;
    gathering->means = (int16_t *)(gathering->counts + gaussians);
    gathering->held = gathering->means + gaussians * stride;
    return gathering;
}

void gathering_free(Gathering *gathering)
{
    if (gathering)
        memory_wipe_free(gathering, gathering->bytes);
}

static void narrow(const float *values, size_t count, float steps, int16_t *out)
{
    for (size_t i = 0; i < count; i++) {
        const float above_least = values[i] * steps + (0.5F - INT16_MIN);
        out[i] = (int16_t)((int32_t)MIN(MAX(above_least, 0), UINT16_MAX) + INT16_MIN);
    }
}

static void widen(const int16_t *values, size_t count, float step, float *out)
{
    for (size_t i = 0; i < count; i++)
        out[i] = (float)values[i] * step;
}

static void sum_released(const Gathering *gathering, size_t ubm, Totals *totals)
{
    const size_t stride = gathering->background.plan->stride;
    const size_t gaussians = gaussians_of(&gathering->background);
    memcpy(totals->counts, gathering->counts + ubm * gaussians, gaussians * sizeof(float));
    if (!gathering->released)
        memset(totals->sums, 0, gaussians * stride * sizeof(float));
    for (size_t g = 0; gathering->released && g < gaussians; g++)
        widen(gathering->means + (ubm * gaussians + g) * stride, stride,
              totals->counts[g] / MEAN_STEPS, totals->sums + g * stride);
}

/* The released frames, and the oldest `count` of those held. */
static void sum_frames(const Gathering *gathering, size_t ubm, size_t count, Totals *totals)
{
    const Background *background = &gathering->background;
    const size_t stride = background->plan->stride;
    const size_t held = gathering->held_frames;
    _Alignas(64) float rows[HELD_FRAMES * FEATURES_MAX];
    sum_released(gathering, ubm, totals);
    if (count == 0)
        return;
    widen(gathering->held, held * stride, 1 / HELD_STEPS, rows);
    memset(rows + held * stride, 0, (ROUND_UP(held, LANES) - held) * stride * sizeof *rows);
    normaliser_apply(background->normaliser, (Treatment)ubm, rows, held);
    background_add(background, ubm, rows, count, totals);
}

void gathering_sum(const Gathering *gathering, size_t ubm, Totals *totals)
{
    sum_frames(gathering, ubm, gathering->held_frames, totals);
}

static void release(Gathering *gathering, size_t count)
{
    const size_t stride = gathering->background.plan->stride;
    const size_t gaussians = gaussians_of(&gathering->background);
    for (size_t u = 0; u < gathering->background.ubm_count; u++) {
        Totals totals;
        sum_frames(gathering, u, count, &totals);
        memcpy(gathering->counts + u * gaussians, totals.counts, gaussians * sizeof(float));
        for (size_t g = 0; g < gaussians; g++)
            narrow(totals.sums + g * stride, stride, MEAN_STEPS / MAX(totals.counts[g], 1e-6F),
                   gathering->means + (u * gaussians + g) * stride);
    }
    gathering->released = true;
    gathering->held_frames -= count;
    memmove(gathering->held, gathering->held + count * stride,
            gathering->held_frames * stride * sizeof(int16_t));
}

void gathering_add(Gathering *gathering, Frames frames)
{
    const size_t stride = gathering->background.plan->stride;
    if (frames.first && gathering->held_frames > 0)
        release(gathering, gathering->held_frames);
    for (size_t f = 0; f < frames.count; f++) {
        if (gathering->held_frames == HELD_FRAMES)
            release(gathering, HELD_FRAMES / 2);
        narrow(frames.rows + f * stride, stride, HELD_STEPS,
               gathering->held + gathering->held_frames++ * stride);
    }
}
