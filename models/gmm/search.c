#include "models/gmm/search.h"

#include "models/base/memory.h"
#include "models/gmm/window.h"

void search_frames(const Ubm *ubm, SearchSettings settings, const float *rows, size_t count,
                   size_t stride, Selection *selection)
{
    Window window;
    window_score(ubm, MAX(settings.width, settings.top), rows, count, stride, &window);

    Lanes by_frame[GMM_MAX_GAUSSIANS];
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
