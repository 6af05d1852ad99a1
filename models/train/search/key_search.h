/* Finding the weights of one sort key by particle swarm optimisation. */
#pragma once

#include "models/evidence/gmm/sort_keys.h"
#include "models/train/ubm/frame_set.h"

typedef enum {
    FITNESS_KEPT_LIKELIHOOD, /* see coverage.h */
    FITNESS_CORRELATION,     /* see correlation.h */
} KeyFitness;

typedef struct {
    KeyFitness fitness;
    size_t width;
    size_t threads;
    uint64_t seed;
} KeySearchSettings;

/* The key depends on the seed, and not on the thread count. */
MUST_CHECK bool key_search(const Gmm *gmm, FrameSet frames, KeySearchSettings settings,
                           SortKeys *keys, Error *error);
