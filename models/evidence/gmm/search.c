#include "models/evidence/gmm/search.h"

#include <string.h>

#include "common/base/memory.h"
#include "models/evidence/gmm/window.h"

/* The `top` best Gaussians lie within the `top` blocks that have the highest peaks. */
static void keep_best_blocks(const Ubm *ubm, size_t top, Window *window)
{
    Lanes peaks[UBM_MAX_BLOCKS];
    Choices best[TOP_MAX];
    ubm->kernels->peaks(window->scores, window->block_count, peaks);
    ubm->kernels->select(peaks, window->block_count, top, best);
    for (size_t f = 0; f < LANES; f++) {
        Lanes kept[TOP_MAX];
        for (size_t k = 0; k < top; k++) {
            const int32_t at = best[k].lane[f];
            kept[k] = window->scores[f * window->block_count + (size_t)at];
            best[k].lane[f] = window->whole ? at : window->blocks[at].lane[f];
        }
        memcpy(&window->scores[f * top], kept, top * sizeof *kept);
    }
    memcpy(window->blocks, best, top * sizeof *best);
    window->block_count = top;
    window->whole = false;
}

void search_frames(const Ubm *ubm, SearchSettings settings, const float *rows, size_t count,
                   size_t stride, Selection *selection)
{
    Window window;
    window_score(ubm, MAX(settings.width, settings.top), rows, count, stride, &window);
    if (window.block_count > 2 * settings.top)
        keep_best_blocks(ubm, settings.top, &window);

    Lanes by_frame[2 * TOP_MAX * LANES];
    const size_t candidates = window.block_count * LANES;
    ubm->matrix->from_rows((const float *)window.scores, candidates, candidates, by_frame);
    ubm->kernels->select(by_frame, candidates, settings.top, selection->gaussians);

    for (size_t k = 0; k < settings.top; k++) {
        for (size_t f = 0; f < LANES; f++) {
            const size_t at = (size_t)selection->gaussians[k].lane[f];
            selection->posteriors[k].lane[f] = by_frame[at].lane[f] * (1 - settings.softening);
            if (!window.whole)
                selection->gaussians[k].lane[f] =
                    window.blocks[at / LANES].lane[f] * LANES + (int32_t)(at % LANES);
        }
    }
    ubm->kernels->softmax(selection->posteriors, settings.top, &selection->log_likelihood);
}
