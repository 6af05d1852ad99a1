/* From statistics to an embedding: a vector of unit length whose dot product with another says how
 * alike two voices are. docs/training.md gives the steps and their reasons. */
#pragma once

#include "models/speaker/supervector/byte_matrix.h"
#include "models/speaker/supervector/gathering.h"

typedef struct {
    const ProductKernels *kernels;
    size_t gaussians; /* of all the UBMs */
    size_t stride;
    size_t kept;          /* values for each Gaussian */
    size_t length;        /* of a supervector */
    size_t sketch_length; /* an embedding is a supervector, then a sketch */
    float relevance;

    View views[UBMS_MAX];
    float feature_gains[FEATURES_MAX];
    float *centres;         /* [gaussian][stride]: the mean of each one's frames */
    ByteMatrix projections; /* a row for each value of each offset: what one unit of it adds */
    float *origin;          /* the supervector of offsets that are all zero */
    ByteMatrix nuisance;    /* orthogonal; a row's squared length is the share to remove along it */
    ByteMatrix voice;       /* a row for each value of the sketch */
    float sketch_share;     /* of an embedding's squared length */
} Embedder;

/* Gives it the recipe's shape, and zeros. Destroy it even after a failure. */
MUST_CHECK bool embedder_init(Embedder *embedder, const Recipe *recipe, const FrontEndPlan *plan,
                              Error *error);
void embedder_destroy(Embedder *embedder);

/* The stored form has no shape, so an embedder must have it before it is read. */
void embedder_write(const Embedder *embedder, const FrontEndPlan *plan, Writer *writer);
void embedder_read(Embedder *embedder, const FrontEndPlan *plan, Reader *reader);

/* Writes one Gaussian's MAP offset: `stride` values, each times its feature's gain. */
void embedder_offset(const Embedder *embedder, const Gathering *gathering, size_t gaussian,
                     float *offset);

/* Writes one Gaussian's part of a supervector. */
void embedder_project(const Embedder *embedder, size_t gaussian, const float *offset,
                      float *supervector);

/* Turns a supervector, which has room for a sketch after it, into an embedding. */
void embedder_finish(const Embedder *embedder, float *vector);

/* All three steps. */
void embedder_embed(const Embedder *embedder, const Gathering *gathering, float *embedding);

static inline size_t embedding_length(const Embedder *embedder)
{
    return embedder->length + embedder->sketch_length;
}
