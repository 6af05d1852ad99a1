/* The sorted search: each frame's best Gaussians within its window. */
#pragma once

#include "models/evidence/gmm/ubm.h"
#include "models/simd/offsets.h"

typedef struct {
    size_t width;    /* as for window_score */
    size_t top;      /* at most TOP_MAX */
    float softening; /* from 0 to 1: the share of the log likelihoods that the posteriors ignore */
} SearchSettings;

/* For up to LANES frames, one to a lane, best first. */
typedef struct {
    Choices gaussians[TOP_MAX];
    Lanes posteriors[TOP_MAX]; /* among the top ones */
    Lanes log_likelihood;      /* of the top ones together */
} Selection;

/* Takes 1 to LANES rows. It allocates nothing, but uses half a mebibyte of stack. */
void search_frames(const Ubm *ubm, SearchSettings settings, const float *rows, size_t count,
                   size_t stride, Selection *selection);
