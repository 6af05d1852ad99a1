#include "models/train/network/form.h"

#include <string.h>

#include "common/base/memory.h"
#include "common/console/text.h"
#include "models/train/network/back_end_fit.h"
#include "models/train/network/quantise.h"

enum {
    RANGE_SAMPLES = 24, /* segments that set the ranges; as many others test the result */
    SAMPLES = 2 * RANGE_SAMPLES,
    SAMPLE_PASSES = 3
};

/* The mean cosine between the two networks' centred embeddings. */
static const double LEAST_AGREEMENT = 0.97;

typedef struct {
    float mel[SAMPLES][SEGMENT_FRAMES * MEL_STRIDE];
    float inputs[RANGE_SAMPLES][SEGMENT_VALUES];
    Embedding original[RANGE_SAMPLES];
} Samples;

void network_form_destroy(NetworkForm *form)
{
    free(form->stored.bytes);
    network_free(form->network);
}

static bool load(const Onnx__Model *onnx, const Writer *graph, NetworkForm *form, Error *error)
{
    network_write(writer_span(graph), onnx->graph->input[0]->name, onnx->graph->output[0]->name,
                  &form->stored);
    Reader reader = {.rest = writer_span(&form->stored)};
    return writer_check(&form->stored, error) && (form->network = network_read(&reader, error));
}

/* The test has segments of many lengths, as calls do. */
static size_t test_frames(size_t sample)
{
    return sample % 2 ? SEGMENT_FRAMES : SEGMENT_FRAMES - 1 - 7 * sample;
}

static bool gather(const Fitting *fitting, const Network *network, Samples *samples, Error *error)
{
    size_t count = 0;
    for (size_t caller = 0; count < SAMPLES && caller < fitting->fitted.count; caller++) {
        float *mel = NULL;
        size_t frames = 0;
        if (!fitted_speech(fitting, caller, caller % SAMPLE_PASSES, &mel, &frames, error))
            return false;
        if (frames >= SEGMENT_FRAMES)
            memcpy(samples->mel[count++], mel, sizeof samples->mel[0]);
        free(mel);
    }
    bool done = count == SAMPLES ||
                error_set(error, "only %zu of %zu recordings have 3 s of speech; give longer ones",
                          count, fitting->fitted.count);
    for (size_t i = 0; done && i < RANGE_SAMPLES; i++) {
        network_input(network, samples->mel[i], SEGMENT_FRAMES, samples->inputs[i]);
        done = network_embed(network, samples->mel[RANGE_SAMPLES + i], test_frames(i),
                             &samples->original[i], error);
    }
    return done;
}

static bool agrees(const Network *network, const Samples *samples, Error *error)
{
    Embedding centre = {0};
    for (size_t i = 0; i < RANGE_SAMPLES; i++)
        embedding_add(&centre, 1.0F / RANGE_SAMPLES, &samples->original[i]);
    double total = 0;
    for (size_t i = 0; i < RANGE_SAMPLES; i++) {
        Embedding pair[2] = {samples->original[i]};
        if (!network_embed(network, samples->mel[RANGE_SAMPLES + i], test_frames(i), &pair[1],
                           error))
            return false;
        for (size_t side = 0; side < 2; side++) {
            embedding_add(&pair[side], -1, &centre);
            pair[side] = embedding_unit(&pair[side]);
        }
        total += embedding_dot(&pair[0], &pair[1]);
    }
    return total / RANGE_SAMPLES >= LEAST_AGREEMENT ||
           error_set(error, "its embeddings keep a cosine of only %.3f", total / RANGE_SAMPLES);
}

static void try_quantised(const Onnx__Model *onnx, const Samples *samples, NetworkForm *form)
{
    Writer graph = {0};
    NetworkForm other = {.quantised = true};
    Error error;
    if (quantise(onnx, (const float *)samples->inputs, RANGE_SAMPLES, &graph, &error) &&
        load(onnx, &graph, &other, &error) && agrees(other.network, samples, &error)) {
        network_form_destroy(form);
        *form = other;
    } else {
        fprintf(stderr,
                "Note: the network is not quantised, so it is two or three times slower: %s.\n",
                TEXT_ESCAPED(error.message));
        network_form_destroy(&other);
    }
    free(graph.bytes);
}

bool network_form_choose(const Fitting *fitting, const Onnx__Model *onnx, NetworkForm *form,
                         Error *error)
{
    Writer graph = {0};
    Samples *samples = memory_new(1, sizeof *samples, error);
    const bool done = samples && onnx_write(onnx, *onnx->graph, &graph, error) &&
                      load(onnx, &graph, form, error) &&
                      gather(fitting, form->network, samples, error);
    free(graph.bytes);
    if (done)
        try_quantised(onnx, samples, form);
    free(samples);
    return done;
}
