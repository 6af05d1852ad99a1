#include "models/evidence/network/network.h"

#include <float.h>
#include <math.h>
#include <string.h>

#include "common/base/memory.h"
#include "common/base/rng.h"
#include "models/evidence/network/runtime.h"
#include "models/speech/features/plan.h"

enum {
    NAME_MAX_BYTES = 255,
    HIGH_BANDS = NETWORK_BANDS - MEL_BANDS
};

/* The bands above 4 kHz get the variation that faint noise has. In training they were never flat,
 * and leaving them so makes a tenth more errors. The noise is the same for every segment. */
static const double HIGH_BAND_DEVIATION = 0.5;
static const float EMBEDDING_LIMIT = 1e6F;

struct Network {
    Runtime *runtime;
    char input[NAME_MAX_BYTES + 1];
    char output[NAME_MAX_BYTES + 1];
    size_t dimensions;
    float high_bands[SEGMENT_FRAMES][HIGH_BANDS];
};

static void write_sized(Writer *writer, const void *bytes, size_t size)
{
    write_u32(writer, size);
    write_bytes(writer, bytes, size);
}

static Span read_sized(Reader *reader, size_t most)
{
    const size_t size = read_u32(reader, 1, most);
    return (Span){read_bytes(reader, size), size};
}

void network_write(Span graph, const char *input, const char *output, Writer *writer)
{
    write_sized(writer, graph.bytes, graph.size);
    write_sized(writer, input, strlen(input));
    write_sized(writer, output, strlen(output));
}

void network_input(const Network *network, const float *mel, size_t frames, float *input)
{
    float mean[MEL_BANDS] = {0};
    for (size_t f = 0; f < frames; f++)
        for (size_t b = 0; b < MEL_BANDS; b++)
            mean[b] += mel[f * MEL_STRIDE + b] / (float)frames;
    for (size_t f = 0; f < frames; f++, input += NETWORK_BANDS) {
        for (size_t b = 0; b < MEL_BANDS; b++)
            input[b] = mel[f * MEL_STRIDE + b] - mean[b];
        memcpy(input + MEL_BANDS, network->high_bands[f], sizeof network->high_bands[f]);
    }
}

typedef struct {
    Embedding *embedding;
    size_t dimensions;
} Output;

static bool take_output(void *context, size_t number, const float *values, size_t count,
                        Error *error)
{
    (void)number;
    Output *output = context;
    if (count < 2 || count > EMBEDDING_MAX)
        return error_set(error, "the network gives %zu values, and an embedding has 2 to %d", count,
                         EMBEDDING_MAX);
    for (size_t i = 0; i < count; i++)
        if (!(fabsf(values[i]) < EMBEDDING_LIMIT))
            return error_set(error, "the network gives values that are not finite");
    *output->embedding = (Embedding){0};
    memcpy(output->embedding->values, values, count * sizeof *values);
    output->dimensions = count;
    return true;
}

static bool run(const Network *network, const float *mel, size_t frames, Output *output,
                Error *error)
{
    float input[SEGMENT_VALUES];
    network_input(network, mel, frames, input);
    return runtime_run(
        network->runtime, (RuntimeInput){network->input, input, frames, NETWORK_BANDS},
        (RuntimeOutputs){(const char *[]){network->output}, 1, take_output, output}, error);
}

bool network_embed(const Network *network, const float *mel, size_t frames, Embedding *embedding,
                   Error *error)
{
    Output output = {embedding, 0};
    return run(network, mel, frames, &output, error) &&
           (output.dimensions == network->dimensions ||
            error_set(error, "the length of the network's output varies"));
}

/* On the longest and the shortest segment. */
static bool try_out(Network *network, Error *error)
{
    const float silence[SEGMENT_FRAMES * MEL_STRIDE] = {0};
    Embedding embedding;
    Output output = {&embedding, 0};
    const bool ran = run(network, silence, SEGMENT_FRAMES, &output, error);
    network->dimensions = output.dimensions;
    return ran && network_embed(network, silence, SEGMENT_LEAST_FRAMES, &embedding, error);
}

Network *network_read(Reader *reader, Error *error)
{
    const Span graph = read_sized(reader, UINT32_MAX);
    const Span input = read_sized(reader, NAME_MAX_BYTES);
    const Span output = read_sized(reader, NAME_MAX_BYTES);
    Network *network = reader_has(reader, 0, error) ? memory_new(1, sizeof *network, error) : NULL;
    if (!network)
        return NULL;
    memcpy(network->input, input.bytes, input.size);
    memcpy(network->output, output.bytes, output.size);
    Rng rng = rng_new(1, 0);
    for (size_t f = 0; f < SEGMENT_FRAMES; f++)
        for (size_t b = 0; b < HIGH_BANDS; b++)
            network->high_bands[f][b] = (float)(HIGH_BAND_DEVIATION * rng_normal(&rng));
    if ((network->runtime = runtime_new(graph, error)) && try_out(network, error))
        return network;
    network_free(network);
    return NULL;
}

void network_free(Network *network)
{
    if (!network)
        return;
    runtime_free(network->runtime);
    free(network);
}

size_t network_dimensions(const Network *network)
{
    return network->dimensions;
}

void embedding_add(Embedding *sum, float weight, const Embedding *term)
{
    for (size_t i = 0; i < EMBEDDING_MAX; i++)
        sum->values[i] += weight * term->values[i];
}

float embedding_dot(const Embedding *a, const Embedding *b)
{
    float sum = 0;
    for (size_t i = 0; i < EMBEDDING_MAX; i++)
        sum += a->values[i] * b->values[i];
    return sum;
}

Embedding embedding_unit(const Embedding *embedding)
{
    Embedding unit = {0};
    embedding_add(&unit, 1 / sqrtf(embedding_dot(embedding, embedding) + FLT_MIN), embedding);
    return unit;
}
