#include "models/evidence/gmm/gmm.h"

#include <string.h>

#include "common/base/memory.h"

static size_t gmm_floats(size_t gaussians, size_t dimensions)
{
    return gaussians * (1 + 2 * dimensions);
}

Gmm *gmm_new(size_t gaussians, size_t dimensions, Error *error)
{
    Gmm *gmm =
        memory_new(1, sizeof *gmm + gmm_floats(gaussians, dimensions) * sizeof(float), error);
    if (!gmm)
        return NULL;
    float *floats = (float *)(gmm + 1);
    *gmm = (Gmm){gaussians, dimensions, floats, floats + gaussians,
                 floats + gaussians * (1 + dimensions)};
    return gmm;
}

Gmm *gmm_copy(const Gmm *gmm, const size_t *order, Error *error)
{
    const size_t size = gmm->dimensions;
    Gmm *copy = gmm_new(gmm->gaussians, size, error);
    for (size_t g = 0; copy && g < gmm->gaussians; g++) {
        const size_t from = order ? order[g] : g;
        copy->weights[g] = gmm->weights[from];
        memcpy(copy->means + g * size, gmm->means + from * size, size * sizeof(float));
        memcpy(copy->variances + g * size, gmm->variances + from * size, size * sizeof(float));
    }
    return copy;
}

void gmm_write(const Gmm *gmm, Writer *writer)
{
    write_u32(writer, gmm->gaussians);
    write_u32(writer, gmm->dimensions);
    write_floats(writer, gmm->weights, gmm_floats(gmm->gaussians, gmm->dimensions));
}

Gmm *gmm_read(Reader *reader, Error *error)
{
    const size_t gaussians = read_u32(reader, 1, GMM_MAX_GAUSSIANS);
    const size_t dimensions = read_u32(reader, 1, GMM_MAX_DIMENSIONS);
    if (!reader_has(reader, gmm_floats(gaussians, dimensions) * sizeof(float), error))
        return NULL;
    Gmm *gmm = gmm_new(gaussians, dimensions, error);
    if (!gmm)
        return NULL;
    read_floats(reader, gmm->weights, gaussians, 1e-20F, 1);
    read_floats(reader, gmm->means, gaussians * dimensions, -1e4F, 1e4F);
    read_floats(reader, gmm->variances, gaussians * dimensions, 1e-9F, 1e8F);
    if (reader_has(reader, 0, error))
        return gmm;
    free(gmm);
    return NULL;
}
