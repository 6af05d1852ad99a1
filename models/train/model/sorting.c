#include "models/train/model/sorting.h"

#include "models/train/ubm/discriminant.h"
#include "models/train/ubm/order.h"

Ubm *sorting_apply(const Recipe *recipe, const Gmm *gmm, FrameSet frames, Rng *rng, size_t threads,
                   Error *error)
{
    (void)rng, (void)threads;
    SortKeys keys = {.count = 1};
    for (size_t d = 0; d < gmm->dimensions; d++)
        keys.weights[0][d] = 1;
    if (recipe->search.keys != KEYS_SUM &&
        !discriminant_keys(gmm, frames, recipe->search.key_count, &keys, error))
        return NULL;
    return ubm_sorted(gmm, &keys, error);
}
