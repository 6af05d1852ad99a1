/* The sorted search's first half: which Gaussians each frame is scored against, and those scores.
 */
#pragma once

#include "models/evidence/gmm/ubm.h"

/* Up to LANES frames. Each has `block_count` blocks of log likelihoods, and any Gaussian in them
 * that lies outside its window is impossibly low. */
typedef struct {
    size_t block_count;
    bool whole;                 /* every block in order, so `blocks` is unused */
    Choices blocks[SELECT_MAX]; /* blocks[i].lane[f] is frame f's i-th */
    _Alignas(64) float terms[LANES * (2 * GMM_MAX_DIMENSIONS + LANES)];
    Lanes scores[LANES * UBM_MAX_BLOCKS]; /* scores[f * block_count + i] */
} Window;

/* `width` counts Gaussians. With several keys it is rounded up to whole blocks. From the mixture's
 * size up, or past SELECT_MAX blocks, the search is exhaustive. */
void window_score(const Ubm *ubm, size_t width, const float *rows, size_t count, size_t stride,
                  Window *window);

/* The paper's rule: the first of the `width` Gaussians around the one whose key is nearest. A
 * window that would run off an end is slid back, so that it is always full. */
size_t window_start(const float *sorted_keys, size_t gaussians, size_t width, float key);
