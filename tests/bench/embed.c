/* Prints a network's embedding of each 3 s of raw 8 kHz audio on standard input, from Timbre's
 * features with no frame left out: embed NETWORK.onnx MODEL */
#include <stdio.h>
#include <stdlib.h>

#include "models/engine/model.h"
#include "models/engine/model_parts.h"
#include "models/evidence/network/network.h"
#include "models/speech/features/sources.h"
#include "models/train/network/onnx_file.h"

enum {
    HOP = 80,
    ROWS = SEGMENT_FRAMES + LANES
};

static bool print_embeddings(const FrontEndPlan *plan, const Network *network, Error *error)
{
    static int16_t samples[(ROWS + 3) * HOP];
    static float mel[ROWS * MEL_STRIDE];
    while (fread(samples, sizeof(int16_t) * SEGMENT_FRAMES * HOP, 1, stdin) == 1) {
        for (size_t f = 0; f < SEGMENT_FRAMES; f += LANES)
            sources_measure_mel(plan, samples + f * HOP, mel + f * MEL_STRIDE);
        Embedding embedding;
        if (!network_embed(network, mel, SEGMENT_FRAMES - 2, &embedding, error))
            return false;
        for (size_t i = 0; i < network_dimensions(network); i++)
            printf("%g ", embedding.values[i]);
        putchar('\n');
    }
    return true;
}

int main(int argc, char **argv)
{
    Error error = {"usage: embed NETWORK.onnx MODEL <AUDIO"};
    Onnx__Model *onnx = argc == 3 ? onnx_read(argv[1], &error) : NULL;
    Model *model = onnx ? model_load(argv[2], &error) : NULL;
    Writer graph = {0};
    Writer stored = {0};
    Network *network = NULL;
    if (model && front_end_plan_add_mel(model->plan, &error) &&
        onnx_write(onnx, *onnx->graph, &graph, &error)) {
        network_write(writer_span(&graph), onnx->graph->input[0]->name,
                      onnx->graph->output[0]->name, &stored);
        network = network_read(&(Reader){.rest = writer_span(&stored)}, &error);
    }
    const bool done = network && print_embeddings(model->plan, network, &error);
    if (!done)
        fprintf(stderr, "%s\n", error.message);
    network_free(network);
    free(stored.bytes);
    free(graph.bytes);
    model_free(model);
    onnx_free(onnx);
    return done ? 0 : 2;
}
