#include "models/evidence/gmm/ubm.h"

#include <math.h>

#include "common/base/memory.h"

/* log w N(x) = sum(m/v x - x^2/2v) + log w - sum(m^2/v + log 2 pi v) / 2 */
static void lay_out_gaussian(Ubm *ubm, size_t g)
{
    const Gmm *gmm = ubm->gmm;
    const size_t size = gmm->dimensions;
    Lanes *block = ubm->blocks + g / LANES * ubm->term_count;
    double constant = log((double)gmm->weights[g]);
    for (size_t d = 0; d < size; d++) {
        const double mean = gmm->means[g * size + d];
        const double variance = gmm->variances[g * size + d];
        block[d].lane[g % LANES] = (float)(mean / variance);
        block[size + d].lane[g % LANES] = (float)(-0.5 / variance);
        constant -= (mean * mean / variance + log(2 * M_PI * variance)) / 2;
    }
    block[2 * size].lane[g % LANES] = (float)constant;
}

/* -|k - c|^2 / 2 is k.c - |c|^2 / 2, but for a term that all blocks share. */
static void lay_out_centre(Ubm *ubm, size_t block)
{
    const Gmm *gmm = ubm->gmm;
    const size_t count = ubm->keys.count;
    const size_t members = MIN(LANES, gmm->gaussians - block * LANES);
    float *row = ubm->nearness[block];
    for (size_t g = block * LANES; g < block * LANES + members; g++) {
        float values[SORT_KEYS_MAX] = {0};
        sort_keys_apply(&ubm->keys, gmm->means + g * gmm->dimensions, gmm->dimensions, values);
        ubm->sorted_keys[g] = values[0];
        for (size_t k = 0; k < count; k++)
            row[k] += values[k] / (float)members;
    }
    for (size_t k = 0; k < count; k++)
        row[count] -= row[k] * row[k] / 2;
    ubm->nearness_rows[block] = (BandRow){0, count + 1, row};
}

static void lay_out(Ubm *ubm)
{
    for (size_t g = 0; g < ubm->gmm->gaussians; g++)
        lay_out_gaussian(ubm, g);
    Lanes *last_constants = &ubm->blocks[ubm->block_count * ubm->term_count - 1];
    for (size_t g = ubm->gmm->gaussians; g % LANES != 0; g++)
        last_constants->lane[g % LANES] = -1e30F;
    for (size_t k = 0; k < ubm->keys.count; k++)
        ubm->key_rows[k] = (BandRow){0, ubm->gmm->dimensions, ubm->keys.weights[k]};
    for (size_t block = 0; block < ubm->block_count; block++)
        lay_out_centre(ubm, block);
}

Ubm *ubm_new(const Gmm *gmm, const SortKeys *keys, Error *error)
{
    Ubm *ubm = memory_new(1, sizeof *ubm, error);
    if (!ubm)
        return NULL;
    if (keys)
        ubm->keys = *keys;
    ubm->kernels = gaussian_kernels(isa_best());
    ubm->matrix = spectrum_kernels(isa_best());
    ubm->block_count = howmany(gmm->gaussians, LANES);
    ubm->term_count = 2 * gmm->dimensions + 1;
    if (!(ubm->gmm = gmm_copy(gmm, NULL, error)) ||
        !(ubm->blocks = memory_new(ubm->block_count * ubm->term_count, sizeof(Lanes), error))) {
        ubm_free(ubm);
        return NULL;
    }
    lay_out(ubm);
    return ubm;
}

void ubm_free(Ubm *ubm)
{
    if (!ubm)
        return;
    free(ubm->gmm);
    free(ubm->blocks);
    free(ubm);
}

void ubm_write(const Ubm *ubm, Writer *writer)
{
    gmm_write(ubm->gmm, writer);
    sort_keys_write(&ubm->keys, ubm->gmm->dimensions, writer);
}

Ubm *ubm_read(Reader *reader, Error *error)
{
    Gmm *gmm = gmm_read(reader, error);
    if (!gmm)
        return NULL;
    SortKeys keys = {0};
    sort_keys_read(&keys, gmm->dimensions, reader);
    Ubm *ubm = NULL;
    if (gmm->gaussians % LANES != 0)
        error_format(error, "the Gaussians are not a multiple of %d", LANES);
    else if (reader_has(reader, 0, error))
        ubm = ubm_new(gmm, &keys, error);
    free(gmm);
    return ubm;
}
