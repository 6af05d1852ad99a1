#include "models/evidence/gmm/window.h"

#include "common/base/memory.h"

size_t window_start(const float *sorted_keys, size_t gaussians, size_t width, float key)
{
    size_t centre = 0;
    for (size_t span = gaussians; span > 1; span -= span / 2)
        centre += sorted_keys[centre + span / 2] <= key ? span / 2 : 0;
    if (centre + 1 < gaussians)
        centre += sorted_keys[centre + 1] - key < key - sorted_keys[centre];
    const size_t below = (width - 1) / 2;
    return MIN(MAX(centre, below) - below, gaussians - width);
}

/* Writes the frames' keys, then a row of ones. */
static void compute_keys(const Ubm *ubm, const Window *window, Lanes *keys)
{
    Lanes features[GMM_MAX_DIMENSIONS];
    ubm->matrix->from_rows(window->terms, term_stride(ubm->term_count), ubm->gmm->dimensions,
                           features);
    ubm->matrix->weigh(ubm->key_rows, ubm->keys.count, features, keys);
    for (size_t f = 0; f < LANES; f++)
        keys[ubm->keys.count].lane[f] = 1;
}

static void score_blocks(const Ubm *ubm, Window *window)
{
    ubm->kernels->score_chosen(ubm->blocks, window->blocks, window->block_count, window->terms,
                               ubm->term_count, window->scores);
}

static void search_nearest_blocks(const Ubm *ubm, const Lanes *keys, Window *window)
{
    Lanes nearness[UBM_MAX_BLOCKS];
    ubm->matrix->weigh(ubm->nearness_rows, ubm->block_count, keys, nearness);
    ubm->kernels->select(nearness, ubm->block_count, window->block_count, window->blocks);
    score_blocks(ubm, window);
}

/* One key's window may start anywhere, so it takes the blocks that cover it and strikes out the
 * rest of them. */
static void search_around_key(const Ubm *ubm, const Lanes *key, size_t width, Window *window)
{
    const size_t count = window->block_count;
    size_t skipped[LANES];
    for (size_t f = 0; f < LANES; f++) {
        const size_t start =
            window_start(ubm->sorted_keys, ubm->gmm->gaussians, width, key->lane[f]);
        const size_t first = MIN(start / LANES, ubm->block_count - count);
        skipped[f] = start - first * LANES;
        for (size_t i = 0; i < count; i++)
            window->blocks[i].lane[f] = (int32_t)(first + i);
    }
    score_blocks(ubm, window);
    for (size_t f = 0; f < LANES; f++) {
        float *scores = (float *)&window->scores[f * count];
        for (size_t i = 0; i < count * LANES - width; i++)
            scores[i < skipped[f] ? i : i + width] = -1e30F;
    }
}

void window_score(const Ubm *ubm, size_t width, const float *rows, size_t count, size_t stride,
                  Window *window)
{
    ubm->kernels->expand(rows, stride, count, ubm->gmm->dimensions, window->terms, ubm->term_count);
    width = MIN(width, ubm->gmm->gaussians);
    const size_t blocks = howmany(ubm->keys.count == 1 ? width + LANES - 1 : width, LANES);
    window->whole = ubm->keys.count == 0 || width == ubm->gmm->gaussians || blocks > SELECT_MAX;
    window->block_count = window->whole ? ubm->block_count : MIN(blocks, ubm->block_count);
    if (window->whole) {
        ubm->kernels->score_all(ubm->blocks, ubm->block_count, window->terms, ubm->term_count,
                                window->scores);
        return;
    }
    Lanes keys[SORT_KEYS_MAX + 1];
    compute_keys(ubm, window, keys);
    if (ubm->keys.count == 1)
        search_around_key(ubm, keys, width, window);
    else
        search_nearest_blocks(ubm, keys, window);
}
