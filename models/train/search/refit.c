#include "models/train/search/refit.h"

#include <math.h>

#include "common/base/memory.h"
#include "common/console/progress.h"
#include "models/train/ubm/em.h"
#include "models/train/ubm/order.h"

#define FLAT_GAIN 0.003 /* in a frame's mean log likelihood */

/* Windows can starve a Gaussian of frames. Its old values count for this share of an average
 * Gaussian's frames, so it stays where it was, with at least about this share of their weight. */
#define PRIOR_SHARE 0.1

/* Replaces `*ubm`, with NULL on failure. */
static void refit_once(Ubm **ubm, FrameSet frames, EmSettings em, double *log_likelihood,
                       Error *error)
{
    Ubm *old = *ubm;
    Gmm *adapted = gmm_copy(old->gmm, NULL, error);
    *ubm = adapted && em_iterate(old, frames, em, adapted, log_likelihood, error)
               ? ubm_sorted(adapted, &old->keys, error)
               : NULL;
    free(adapted);
    ubm_free(old);
}

Ubm *ubm_refit(const Ubm *sorted, FrameSet frames, RefitSettings settings, Error *error)
{
    const EmSettings em = {
        .variance_floor = settings.variance_floor,
        .prior_frames = PRIOR_SHARE * (double)frames.count / (double)sorted->gmm->gaussians,
        .width = settings.width,
        .threads = settings.threads,
    };
    Ubm *ubm = ubm_new(sorted->gmm, &sorted->keys, error);
    Progress progress;
    progress_start(&progress, "Fitting the UBM to its search", settings.iterations);
    double previous = -INFINITY;
    for (size_t i = 0; ubm && i < settings.iterations; i++) {
        double log_likelihood = 0;
        refit_once(&ubm, frames, em, &log_likelihood, error);
        progress_advance(&progress, 1);
        if (log_likelihood - previous < FLAT_GAIN)
            break;
        previous = log_likelihood;
    }
    progress_finish(&progress);
    return ubm;
}
