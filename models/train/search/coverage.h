/* The default fitness of a sort key: the share of each frame's likelihood that its window keeps,
 * on average over a sample of frames. */
#pragma once

#include "models/evidence/gmm/gmm.h"
#include "models/train/ubm/frame_set.h"

typedef struct Coverage Coverage;

/* Keeps no reference to the mixture or the frames. */
MUST_CHECK Coverage *coverage_new(const Gmm *gmm, FrameSet frames, size_t width, size_t threads,
                                  Error *error);

/* Takes NULL. */
void coverage_free(Coverage *coverage);

/* A Fitness on a Coverage, from 0 to 1. */
double coverage_fitness(void *context, const double *weights, size_t worker);
