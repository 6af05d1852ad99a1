/* Prints a network's embedding of each 3 s of raw 8 kHz audio on standard input, from Timbre's
 * features with no frame left out. With a third argument it also writes there the network as
 * mended and quantised on that audio: embed NETWORK.onnx MODEL [QUANTISED.onnx] */
#include <stdio.h>
#include <stdlib.h>

#include "models/engine/model.h"
#include "models/engine/model_parts.h"
#include "models/evidence/network/network.h"
#include "models/speech/features/sources.h"
#include "models/train/network/quantise.h"

enum {
    HOP = 80,
    ROWS = SEGMENT_FRAMES + LANES
};

static bool print_embeddings(const FrontEndPlan *plan, const Network *network, Writer *inputs,
                             Error *error)
{
    static int16_t samples[(ROWS + 3) * HOP];
    static float mel[ROWS * MEL_STRIDE], input[SEGMENT_VALUES];
    while (fread(samples, sizeof(int16_t) * SEGMENT_FRAMES * HOP, 1, stdin) == 1) {
        for (size_t f = 0; f < SEGMENT_FRAMES; f += LANES)
            sources_measure_mel(plan, samples + f * HOP, mel + f * MEL_STRIDE);
        network_input(network, mel, SEGMENT_FRAMES, input);
        write_bytes(inputs, input, sizeof input);
        Embedding embedding;
        if (!network_embed(network, mel, SEGMENT_FRAMES - 2, &embedding, error))
            return false;
        for (size_t i = 0; i < network_dimensions(network); i++)
            printf("%g ", embedding.values[i]);
        putchar('\n');
    }
    return writer_check(inputs, error);
}

static bool write_quantised(Onnx__Model *onnx, Span inputs, const char *path, Error *error)
{
    Writer graph = {0};
    FILE *file = fopen(path, "wb");
    const bool done = file && onnx_mend(onnx, error) &&
                      quantise(onnx, (const float *)inputs.bytes,
                               inputs.size / sizeof(float[SEGMENT_VALUES]), &graph, error) &&
                      fwrite(graph.bytes, graph.size, 1, file) == 1;
    free(graph.bytes);
    return file && fclose(file) == 0 && done;
}

int main(int argc, char **argv)
{
    Error error = {"usage: embed NETWORK.onnx MODEL [QUANTISED.onnx] <AUDIO"};
    Onnx__Model *onnx = argc == 3 || argc == 4 ? onnx_read(argv[1], &error) : NULL;
    Model *model = onnx ? model_load(argv[2], &error) : NULL;
    Writer graph = {0}, stored = {0}, inputs = {0};
    Network *network = NULL;
    if (model && front_end_plan_add_mel(model->plan, &error) &&
        onnx_write(onnx, *onnx->graph, &graph, &error)) {
        network_write(writer_span(&graph), onnx->graph->input[0]->name,
                      onnx->graph->output[0]->name, &stored);
        network = network_read(&(Reader){.rest = writer_span(&stored)}, &error);
    }
    const bool done = network && print_embeddings(model->plan, network, &inputs, &error) &&
                      (argc == 3 || write_quantised(onnx, writer_span(&inputs), argv[3], &error));
    if (!done)
        fprintf(stderr, "%s\n", error.message);
    network_free(network);
    free(inputs.bytes);
    free(stored.bytes);
    free(graph.bytes);
    model_free(model);
    onnx_free(onnx);
    return done ? 0 : 2;
}
