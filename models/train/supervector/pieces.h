/* What the supervector scorer learns from: short pieces of each speaker's recordings, most of them
 * sent through a line of their own, and kept as MAP offsets. Their number is bounded, so the corpus
 * need not fit in memory. */
#pragma once

#include "models/evidence/supervector/embedder.h"
#include "models/train/data/training.h"
#include "models/train/supervector/scatter.h"

/* What a feature's gain makes of one standard deviation, so that offsets fit in bytes. */
enum {
    PIECE_STEPS = 48
};

typedef struct {
    Classes speakers; /* each has at least two pieces, and the first is long and as recorded */
    int8_t **offsets; /* for each piece, [gaussian][stride] */
} Pieces;

/* The embedder needs its gains and centres. Destroy the pieces even after a failure. */
MUST_CHECK bool pieces_collect(const Training *training, Background background,
                               const Embedder *embedder, Pieces *pieces, Error *error);
void pieces_destroy(Pieces *pieces);
