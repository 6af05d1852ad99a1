#include "models/evidence/supervector/frame_stats.h"

#include <string.h>

#include "common/base/memory.h"

/* Steps to the unit in 16 bits: of a frame as it comes, and of a mean of normalised ones. */
static const float HELD_STEPS = 128;
static const float MEAN_STEPS = 512;

struct FrameStats {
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

FrameStats *frame_stats_new(Background background, Error *error)
{
    const size_t stride = background.plan->stride;
    const size_t gaussians = background.ubm_count * gaussians_of(&background);
    const size_t head_bytes = sizeof(FrameStats) + gaussians * sizeof(float);
    const size_t bytes = head_bytes + (gaussians + HELD_FRAMES) * stride * sizeof(int16_t);
    FrameStats *stats = malloc(bytes); /* not zeroed, so that a short call touches little of it */
    if (!stats) {
        error_format(error, "out of memory");
        return NULL;
    }
    memset(stats, 0, head_bytes);
    stats->background = background;
    stats->bytes = bytes;
    stats->held = (int16_t *)(stats->counts + gaussians);
    stats->means = stats->held + HELD_FRAMES * stride;
    return stats;
}

void frame_stats_free(FrameStats *stats)
{
    if (!stats)
        return;
    const int16_t *held_end = stats->held + stats->held_frames * stats->background.plan->stride;
    memory_wipe_free(stats,
                     stats->released ? stats->bytes : (size_t)((char *)held_end - (char *)stats));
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

static void sum_released(const FrameStats *stats, size_t ubm, Totals *totals)
{
    const size_t stride = stats->background.plan->stride;
    const size_t gaussians = gaussians_of(&stats->background);
    memcpy(totals->counts, stats->counts + ubm * gaussians, gaussians * sizeof(float));
    if (!stats->released)
        memset(totals->sums, 0, gaussians * stride * sizeof(float));
    for (size_t g = 0; stats->released && g < gaussians; g++)
        widen(stats->means + (ubm * gaussians + g) * stride, stride, totals->counts[g] / MEAN_STEPS,
              totals->sums + g * stride);
}

/* The released frames, and the oldest `count` of those held. */
static void sum_frames(const FrameStats *stats, size_t ubm, size_t count, Totals *totals)
{
    const Background *background = &stats->background;
    const size_t stride = background->plan->stride;
    const size_t held = stats->held_frames;
    _Alignas(64) float rows[HELD_FRAMES * FEATURES_MAX];
    sum_released(stats, ubm, totals);
    if (count == 0)
        return;
    widen(stats->held, held * stride, 1 / HELD_STEPS, rows);
    memset(rows + held * stride, 0, (ROUND_UP(held, LANES) - held) * stride * sizeof *rows);
    normaliser_apply(background->normaliser, (Treatment)ubm, rows, held);
    background_add(background, ubm, rows, count, totals);
}

void frame_stats_sum(const FrameStats *stats, size_t ubm, Totals *totals)
{
    sum_frames(stats, ubm, stats->held_frames, totals);
}

static void release(FrameStats *stats, size_t count)
{
    const size_t stride = stats->background.plan->stride;
    const size_t gaussians = gaussians_of(&stats->background);
    for (size_t u = 0; u < stats->background.ubm_count; u++) {
        Totals totals;
        sum_frames(stats, u, count, &totals);
        memcpy(stats->counts + u * gaussians, totals.counts, gaussians * sizeof(float));
        for (size_t g = 0; g < gaussians; g++)
            narrow(totals.sums + g * stride, stride, MEAN_STEPS / MAX(totals.counts[g], 1e-6F),
                   stats->means + (u * gaussians + g) * stride);
    }
    stats->released = true;
    stats->held_frames -= count;
    memmove(stats->held, stats->held + count * stride,
            stats->held_frames * stride * sizeof(int16_t));
}

void frame_stats_add(FrameStats *stats, Frames frames)
{
    const size_t stride = stats->background.plan->stride;
    if (frames.first && stats->held_frames > 0)
        release(stats, stats->held_frames);
    for (size_t f = 0; f < frames.count; f++) {
        if (stats->held_frames == HELD_FRAMES)
            release(stats, HELD_FRAMES / 2);
        narrow(frames.rows + f * stride, stride, HELD_STEPS,
               stats->held + stats->held_frames++ * stride);
    }
}
