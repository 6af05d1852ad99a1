/* Makes a network's embeddings comparable on telephone lines. They are centred, whitened against
 * what lines do to them (WCCN), scaled to unit length, and centred again on their nearest
 * neighbours in a cohort, who share their sex, language and line (adaptive data normalisation). The
 * cosine of two is then normalised from both sides by such neighbours too (adaptive S-norm). */
#pragma once

#include "models/evidence/network/network.h"
#include "models/evidence/supervector/cohort.h"

enum {
    BACK_END_COHORT_LEAST = 40,
    BACK_END_COHORT_MAX = 2000
};

typedef struct {
    const ProductKernels *kernels;
    size_t length; /* the network's dimensions, rounded up for the kernels */
    Embedding centre;
    float *whitening; /* `length` rows, one for each value of an embedding */
    ByteMatrix cohort;
    Neighbourhood typical; /* of the cohort's own members */
} BackEnd;

/* A voice, ready to be compared. */
typedef struct {
    Neighbourhood neighbourhood;
    float scale;
    _Alignas(64) int16_t values[EMBEDDING_MAX];
} VoicePoint;

/* All zeros. Destroy it even after a failure, here and after back_end_read. */
MUST_CHECK bool back_end_init(BackEnd *back_end, size_t dimensions, size_t members, Error *error);
void back_end_destroy(BackEnd *back_end);

void back_end_write(const BackEnd *back_end, Writer *writer);
MUST_CHECK bool back_end_read(BackEnd *back_end, size_t dimensions, Reader *reader, Error *error);

/* Centres and whitens. That is linear, so it may come before or after taking a mean. */
Embedding back_end_project(const BackEnd *back_end, const Embedding *embedding);

/* Sets `typical`, once the cohort is in place. */
void back_end_measure_cohort(BackEnd *back_end);

/* Takes a projected embedding of any length. */
Embedding back_end_recentre(const BackEnd *back_end, const Embedding *projected);

/* Takes a recentred embedding, or a sum of them. */
void back_end_locate(const BackEnd *back_end, const Embedding *voice, VoicePoint *point);

double back_end_normalise(double cosine, Neighbourhood a, Neighbourhood b);
