/* Stored weights are "TGAT", a version, the two thresholds and ClassifierWeights as little-endian
 * floats, and the SHA-256 of all that. The version covers the cues as well as the layers. */
#include "models/speech/gate/gate_model.h"

#include <math.h>
#include <string.h>

#include "common/base/memory.h"

#define MAGIC "TGAT"
#define WEIGHT_LIMIT 1000.0F

enum {
    MAGIC_BYTES = sizeof MAGIC - 1,
    VERSION = 1,
    WEIGHT_COUNT = offsetof(ClassifierWeights, odds) / sizeof(float) + 1 + CLASSIFIER_HEAD
};

static const uint8_t builtin_weights[] = {
#include "gate_weights.inc"
};

Span gate_builtin_weights(void)
{
    return (Span){builtin_weights, sizeof builtin_weights};
}

static bool read_weights(Span stored, GateModel *model, Error *error)
{
    if (stored.size < MAGIC_BYTES + sizeof model->digest ||
        memcmp(stored.bytes, MAGIC, MAGIC_BYTES) != 0)
        return error_set(error, "they are some other kind of data");
    const size_t size = stored.size - sizeof model->digest;
    if (!SHA256(stored.bytes, size, model->digest) ||
        memcmp(model->digest, stored.bytes + size, sizeof model->digest) != 0)
        return error_set(error, "their checksum is wrong");
    Reader reader = {.rest = {stored.bytes + MAGIC_BYTES, size - MAGIC_BYTES}};
    const size_t version = read_u32(&reader, 0, UINT32_MAX);
    if (version != VERSION)
        return error_set(error, "they are of version %zu, and this release reads version %d",
                         version, VERSION);
    read_floats(&reader, &model->open_odds, 1, -WEIGHT_LIMIT, WEIGHT_LIMIT);
    read_floats(&reader, &model->close_odds, 1, -WEIGHT_LIMIT, model->open_odds);
    read_floats(&reader, (float *)&model->weights, WEIGHT_COUNT, -WEIGHT_LIMIT, WEIGHT_LIMIT);
    return reader_finish(&reader, error);
}

GateModel *gate_model_new(Span weights, Error *error)
{
    GateModel *model = memory_new(1, sizeof *model, error);
    if (!model)
        return NULL;
    if (!read_weights(weights, model, error)) {
        error_add_context(error, "the speech gate's weights");
        free(model);
        return NULL;
    }
    fft_plan_init(&model->fft, BLOCK_FRAME_SAMPLES);
    /* A little narrower in frequency than Hann's, to part the harmonics of low voices. */
    for (size_t i = 0; i < BLOCK_FRAME_SAMPLES; i++)
        model->window[i] = (float)pow(sin(M_PI * ((double)i + 0.5) / BLOCK_FRAME_SAMPLES), 1.5);
    model->isa = isa_best();
    return model;
}

void gate_model_free(GateModel *model)
{
    free(model);
}
