#include "models/train/model/sorting.h"

#include "models/train/search/key_search.h"
#include "models/train/search/refit.h"
#include "models/train/ubm/discriminant.h"
#include "models/train/ubm/order.h"

static bool find_keys(const Recipe *recipe, const Gmm *gmm, FrameSet frames, Rng *rng,
                      size_t threads, SortKeys *keys, Error *error)
{
    if (recipe->search.keys == KEYS_DISCRIMINANT)
        return discriminant_keys(gmm, frames, recipe->search.key_count, keys, error);
    if (recipe->search.keys == KEYS_SUM) {
        *keys = (SortKeys){.count = 1};
        for (size_t d = 0; d < gmm->dimensions; d++)
            keys->weights[0][d] = 1;
        return true;
    }
    const KeySearchSettings settings = {
        .fitness = recipe->search.keys == KEYS_PSO ? FITNESS_KEPT_LIKELIHOOD : FITNESS_CORRELATION,
        .width = recipe->search.width,
        .threads = threads,
        .seed = rng_next(rng),
    };
    return key_search(gmm, frames, settings, keys, error);
}

Ubm *sorting_apply(const Recipe *recipe, const Gmm *gmm, FrameSet frames, Rng *rng, size_t threads,
                   Error *error)
{
    SortKeys keys;
    Ubm *sorted = find_keys(recipe, gmm, frames, rng, threads, &keys, error)
                      ? ubm_sorted(gmm, &keys, error)
                      : NULL;
    if (!sorted || recipe->search.refit_iterations == 0)
        return sorted;
    const RefitSettings settings = {recipe->search.refit_iterations, recipe->search.width,
                                    recipe->ubm.variance_floor, threads};
    Ubm *refitted = ubm_refit(sorted, frames, settings, error);
    ubm_free(sorted);
    return refitted;
}
