/* Each Gaussian's own discriminant analysis: which mixtures of features tell speakers apart in that
 * kind of sound, and survive a line. */
#pragma once

#include "models/train/supervector/pieces.h"

/* Fills in the embedder's projections and origin. */
MUST_CHECK bool projections_fit(const Pieces *pieces, size_t threads, Embedder *embedder,
                                Error *error);
