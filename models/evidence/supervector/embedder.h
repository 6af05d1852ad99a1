/* From statistics to an embedding of unit length: a GMM mean supervector, with discriminant
 * analysis for each Gaussian and nuisance attribute projection. docs/training.md gives the reasons.
 */
#pragma once

#include "models/evidence/supervector/frame_stats.h"
#include "models/evidence/supervector/nibble_matrix.h"

typedef struct {
    const ProductKernels *kernels;
    size_t ubm_gaussians;
    size_t gaussians; /* numbered through all the UBMs, in order */
    size_t stride;
    size_t kept;          /* values for each Gaussian */
    size_t length;        /* of a supervector, which may end in zeros */
    size_t sketch_length; /* an embedding is a supervector, then a sketch */
    float relevance;

    View views[UBMS_MAX];
    float feature_gains[UBMS_MAX][FEATURES_MAX];
    float *centres;         /* [gaussian][stride]: the mean of each one's frames */
    ByteMatrix projections; /* a row for each value of each offset: what one unit of it adds */
    float *origin;          /* the supervector of offsets that are all zero */
    NibbleMatrix nuisance;  /* orthogonal; a row's squared length is the share to remove along it */
    NibbleMatrix voice;     /* a row for each value of the sketch */
    float sketch_share;     /* of an embedding's squared length */
} Embedder;

/* Gives it the recipe's shape, and zeros. Destroy it even after a failure. */
MUST_CHECK bool embedder_init(Embedder *embedder, const Recipe *recipe, const FrontEndPlan *plan,
                              Error *error);
void embedder_destroy(Embedder *embedder);

/* The stored form has no shape, so an embedder must have it before it is read. */
void embedder_write(const Embedder *embedder, const FrontEndPlan *plan, Writer *writer);
void embedder_read(Embedder *embedder, const FrontEndPlan *plan, Reader *reader);

/* Gets one Gaussian's summed posteriors, and its MAP offset: `stride` values, each times its
 * feature's gain. */
typedef void (*OffsetVisitor)(void *context, size_t gaussian, float count, const float *offset);

void embedder_visit(const Embedder *embedder, const FrameStats *stats, OffsetVisitor visit,
                    void *context);

/* Writes one Gaussian's part of a supervector. */
void embedder_project(const Embedder *embedder, size_t gaussian, const float *offset,
                      float *supervector);

/* SpeakerChange a supervector, which has room for a sketch after it, into an embedding. */
void embedder_finish(const Embedder *embedder, float *vector);

/* All three steps. `counts`, unless NULL, gets each Gaussian's summed posteriors. */
void embedder_embed(const Embedder *embedder, const FrameStats *stats, float *embedding,
                    float *counts);

static inline size_t embedding_length(const Embedder *embedder)
{
    return embedder->length + embedder->sketch_length;
}
