/* The directions across whole supervectors: those along which one speaker's calls differ, and those
 * along which speakers do. A small corpus gets fewer than the recipe asks for. */
#pragma once

#include "models/evidence/supervector/embedder.h"
#include "models/train/data/training.h"
#include "models/train/supervector/scatter.h"

/* The pieces' supervectors, at unit length. */
typedef struct {
    Classes speakers;
    ByteMatrix means;     /* one for each speaker */
    ByteMatrix residuals; /* each piece less its speaker's mean; then each speaker's first, whole */
} Supervectors;

/* Rescales the residuals' whole pieces. */
MUST_CHECK bool directions_fit_nuisance(const Training *training, Supervectors *supervectors,
                                        Rng *rng, Embedder *embedder, Error *error);

/* Sets the sketch's share too. */
MUST_CHECK bool directions_fit_voice(const Training *training, const Supervectors *supervectors,
                                     Rng *rng, Embedder *embedder, Error *error);
