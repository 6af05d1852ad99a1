#include "models/evidence/supervector/embedder.h"

#include <math.h>
#include <string.h>

#include "common/base/memory.h"

static const float MAX_MAGNITUDE = 1e4F;

bool embedder_init(Embedder *embedder, const Recipe *recipe, const FrontEndPlan *plan, Error *error)
{
    const size_t gaussians = recipe_supervector_gaussians(recipe);
    const size_t kept = recipe_values_per_gaussian(recipe);
    const size_t length = ROUND_UP(gaussians * kept, NIBBLE_UNIT);
    *embedder = (Embedder){
        .kernels = product_kernels(isa_best()),
        .ubm_gaussians = recipe->ubm.gaussians,
        .gaussians = gaussians,
        .stride = plan->stride,
        .kept = kept,
        .length = length,
        .sketch_length = ROUND_UP(recipe->supervector.voice_directions, DOT_UNIT),
        .relevance = (float)recipe->scorer.relevance,
    };
    return (embedder->centres = memory_new(gaussians * plan->stride, sizeof(float), error)) &&
           (embedder->origin = memory_new(length, sizeof(float), error)) &&
           byte_matrix_init(&embedder->projections, gaussians * plan->stride, ROUND_UP(kept, LANES),
                            error) &&
           nibble_matrix_init(&embedder->nuisance, recipe->supervector.nuisance_directions, length,
                              error) &&
           nibble_matrix_init(&embedder->voice, embedder->sketch_length, length, error);
}

void embedder_destroy(Embedder *embedder)
{
    free(embedder->centres);
    free(embedder->origin);
    byte_matrix_destroy(&embedder->projections);
    nibble_matrix_destroy(&embedder->nuisance);
    nibble_matrix_destroy(&embedder->voice);
}

void embedder_write(const Embedder *embedder, const FrontEndPlan *plan, Writer *writer)
{
    for (size_t u = 0; u < UBMS_MAX; u++) {
        view_write(&embedder->views[u], plan, writer);
        write_floats(writer, embedder->feature_gains[u], embedder->stride);
    }
    write_floats(writer, embedder->centres, embedder->gaussians * embedder->stride);
    byte_matrix_write(&embedder->projections, writer);
    write_floats(writer, embedder->origin, embedder->length);
    nibble_matrix_write(&embedder->nuisance, writer);
    nibble_matrix_write(&embedder->voice, writer);
    write_floats(writer, &embedder->sketch_share, 1);
}

void embedder_read(Embedder *embedder, const FrontEndPlan *plan, Reader *reader)
{
    for (size_t u = 0; u < UBMS_MAX; u++) {
        view_read(&embedder->views[u], plan, reader);
        read_floats(reader, embedder->feature_gains[u], embedder->stride, 0, MAX_MAGNITUDE);
    }
    read_floats(reader, embedder->centres, embedder->gaussians * embedder->stride, -MAX_MAGNITUDE,
                MAX_MAGNITUDE);
    byte_matrix_read(&embedder->projections, reader);
    read_floats(reader, embedder->origin, embedder->length, -MAX_MAGNITUDE, MAX_MAGNITUDE);
    nibble_matrix_read(&embedder->nuisance, reader);
    nibble_matrix_read(&embedder->voice, reader);
    read_floats(reader, &embedder->sketch_share, 1, 0, 1);
}

void embedder_visit(const Embedder *embedder, const FrameStats *stats, OffsetVisitor visit,
                    void *context)
{
    const size_t stride = embedder->stride;
    for (size_t u = 0, g = 0; g < embedder->gaussians; u++) {
        Totals totals;
        frame_stats_sum(stats, u, &totals);
        for (size_t i = 0; i < embedder->ubm_gaussians; i++, g++) {
            const float count = totals.counts[i];
            const float share = 1 / (count + embedder->relevance);
            float offset[FEATURES_MAX];
            for (size_t d = 0; d < stride; d++)
                offset[d] =
                    (totals.sums[i * stride + d] - count * embedder->centres[g * stride + d]) *
                    share * embedder->feature_gains[u][d];
            visit(context, g, count, offset);
        }
    }
}

void embedder_project(const Embedder *embedder, size_t gaussian, const float *offset,
                      float *supervector)
{
    const size_t first_row = gaussian * embedder->stride;
    float part[FEATURES_MAX];
    float weights[FEATURES_MAX];
    for (size_t d = 0; d < embedder->stride; d++)
        weights[d] = offset[d] * embedder->projections.scales[first_row + d];
    memset(part, 0, embedder->projections.width * sizeof *part);
    embedder->kernels->add_rows(byte_matrix_row(&embedder->projections, first_row), weights,
                                embedder->stride, embedder->projections.width, part);
    for (size_t k = 0, at = gaussian * embedder->kept; k < embedder->kept; k++)
        supervector[at + k] = embedder->origin[at + k] + part[k];
}

void embedder_finish(const Embedder *embedder, float *vector)
{
    const ProductKernels *kernels = embedder->kernels;
    float *sketch = vector + embedder->length;
    int16_t storage[SUPERVECTOR_MAX_VALUES];
    vector_set_norm(kernels, vector, embedder->length, 1);
    const Probe probe = probe_of(kernels, vector, embedder->length, storage);
    nibble_matrix_dots(&embedder->voice, NULL, embedder->voice.rows, probe, sketch);
    nibble_matrix_remove(&embedder->nuisance, probe, vector);
    vector_set_norm(kernels, vector, embedder->length, sqrtf(1 - embedder->sketch_share));
    vector_set_norm(kernels, sketch, embedder->sketch_length, sqrtf(embedder->sketch_share));
}

typedef struct {
    const Embedder *embedder;
    float *supervector;
    float *counts;
} Projection;

static void project_offset(void *context, size_t gaussian, float count, const float *offset)
{
    const Projection *projection = context;
    const Embedder *embedder = projection->embedder;
    const size_t at = gaussian * embedder->kept;
    if (count > 0)
        embedder_project(embedder, gaussian, offset, projection->supervector);
    else
        memcpy(projection->supervector + at, embedder->origin + at, embedder->kept * sizeof(float));
    if (projection->counts)
        projection->counts[gaussian] = count;
}

void embedder_embed(const Embedder *embedder, const FrameStats *stats, float *embedding,
                    float *counts)
{
    embedder_visit(embedder, stats, project_offset, &(Projection){embedder, embedding, counts});
    for (size_t i = embedder->gaussians * embedder->kept; i < embedder->length; i++)
        embedding[i] = 0;
    embedder_finish(embedder, embedding);
}
