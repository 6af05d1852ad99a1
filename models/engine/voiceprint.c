#include "models/engine/voiceprint.h"

#include <string.h>

#include "common/base/memory.h"
#include "models/engine/model_parts.h"

/* The stored form is the version, the model's hash, the seconds of speech and the payload. */
enum {
    FORMAT_VERSION = 1,
    PADDING_BYTES = 64
};
static const double MAX_SECONDS = 1e7;

/* Surroundings that the calibration has not met raise a network's scores half as much as a GMM's.
 */
static const double NETWORK_MARGIN_SHARE = 0.5;

struct Voiceprint {
    float speech_seconds;
    void *view;
    size_t view_bytes;
    size_t size;
    uint8_t bytes[];
};

static bool read_voiceprint(const Model *model, Voiceprint *voiceprint, Error *error)
{
    Reader reader = {.rest = {voiceprint->bytes, voiceprint->size}};
    read_version(&reader, FORMAT_VERSION);
    const uint8_t *hash = read_bytes(&reader, MODEL_HASH_CHARS);
    read_floats(&reader, &voiceprint->speech_seconds, 1, 0, (float)MAX_SECONDS);
    if (!reader_has(&reader, 0, error))
        return false;
    if (memcmp(hash, model->hash, MODEL_HASH_CHARS) != 0)
        return error_set(error, "it was not made by model %s", model->hash);
    voiceprint->view =
        model->scorer->view(model->scorer_parameters, &reader, &voiceprint->view_bytes, error);
    return voiceprint->view && reader_finish(&reader, error);
}

Voiceprint *voiceprint_parse(const Model *model, const uint8_t *bytes, size_t size, Error *error)
{
    Voiceprint *voiceprint = memory_new(1, sizeof *voiceprint + size + PADDING_BYTES, error);
    if (!voiceprint)
        return NULL;
    voiceprint->size = size;
    if (size > 0)
        memcpy(voiceprint->bytes, bytes, size);
    if (read_voiceprint(model, voiceprint, error))
        return voiceprint;
    error_add_context(error, "the voiceprint cannot be used");
    voiceprint_free(voiceprint);
    return NULL;
}

Voiceprint *voiceprint_make(const Model *model, const void *scorer_state, double speech_seconds,
                            const Voiceprint *previous, Error *error)
{
    Writer writer = {0};
    speech_seconds += previous ? previous->speech_seconds : 0;
    write_u32(&writer, FORMAT_VERSION);
    write_bytes(&writer, model->hash, MODEL_HASH_CHARS);
    write_floats(&writer, &(float){(float)MIN(speech_seconds, MAX_SECONDS)}, 1);
    Voiceprint *voiceprint = NULL;
    if (model->scorer->enroll(scorer_state, previous ? previous->view : NULL, &writer, error) &&
        writer_check(&writer, error))
        voiceprint = voiceprint_parse(model, writer.bytes, writer.size, error);
    memory_wipe_free(writer.bytes, writer.size);
    return voiceprint;
}

const uint8_t *voiceprint_bytes(const Voiceprint *voiceprint, size_t *size)
{
    *size = voiceprint->size;
    return voiceprint->bytes;
}

size_t voiceprint_memory_bytes(const Voiceprint *voiceprint)
{
    return sizeof *voiceprint + voiceprint->size + PADDING_BYTES + voiceprint->view_bytes;
}

double voiceprint_speech_seconds(const Voiceprint *voiceprint)
{
    return voiceprint->speech_seconds;
}

const void *voiceprint_view(const Voiceprint *voiceprint)
{
    return voiceprint->view;
}

Profile voiceprint_profile(const Model *model, const Voiceprint *voiceprint)
{
    return model->scorer->profile ? model->scorer->profile(voiceprint->view) : (Profile){0};
}

double voiceprint_margin(const Model *model, const Voiceprint *voiceprint)
{
    return (model_has_network(model) ? NETWORK_MARGIN_SHARE : 1) *
           familiarity_margin(&model->calibration.familiarity,
                              voiceprint_profile(model, voiceprint));
}

void voiceprint_free(Voiceprint *voiceprint)
{
    if (!voiceprint)
        return;
    memory_wipe_free(voiceprint->view, voiceprint->view_bytes);
    memory_wipe_free(voiceprint, sizeof *voiceprint + voiceprint->size);
}
