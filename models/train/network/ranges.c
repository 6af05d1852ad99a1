#include "models/train/network/ranges.h"

#include "common/base/memory.h"
#include "models/evidence/network/network.h"
#include "models/evidence/network/runtime.h"

typedef struct {
    const Rewrite *rewrite;
    const char **names;
} Outputs;

static bool widen_range(void *context, size_t output, const float *values, size_t count,
                        Error *error)
{
    (void)error;
    const Outputs *outputs = context;
    Value *value = rewrite_value(outputs->rewrite, outputs->names[output]);
    value->size = count;
    for (size_t i = 0; i < count; i++) {
        value->low = MIN(value->low, values[i]);
        value->high = MAX(value->high, values[i]);
    }
    return true;
}

/* Runs the samples through a copy of the graph that has `outputs` for its outputs. */
static bool run_samples(const Onnx__Model *model, RuntimeOutputs outputs, const float *inputs,
                        size_t count, Error *error)
{
    Onnx__Graph graph = *model->graph;
    Onnx__Value *exposed = memory_new(outputs.count, sizeof *exposed, error);
    graph.output = memory_new(outputs.count, sizeof(Onnx__Value *), error);
    graph.n_output = outputs.count;
    for (size_t i = 0; exposed && graph.output && i < outputs.count; i++) {
        onnx__value__init(graph.output[i] = &exposed[i]);
        exposed[i].name = (char *)outputs.names[i];
    }
    Writer copy = {0};
    Runtime *runtime = NULL;
    bool done = exposed && graph.output && onnx_write(model, graph, &copy, error) &&
                (runtime = runtime_new(writer_span(&copy), error));
    for (size_t i = 0; done && i < count; i++) {
        const RuntimeInput input = {graph.input[0]->name, inputs + i * SEGMENT_VALUES,
                                    SEGMENT_FRAMES, NETWORK_BANDS};
        done = runtime_run(runtime, input, outputs, error);
    }
    runtime_free(runtime);
    free(copy.bytes);
    free(graph.output);
    free(exposed);
    return done;
}

bool ranges_measure(Rewrite *rewrite, const float *inputs, size_t count, Error *error)
{
    const char **names = memory_new(rewrite->names.count, sizeof *names, error);
    RuntimeOutputs outputs = {names, 0, widen_range, &(Outputs){rewrite, names}};
    for (size_t i = 0; names && i < rewrite->names.count; i++)
        if (rewrite->values[i].measured)
            names[outputs.count++] = rewrite->values[i].name;
    const bool done =
        names && (outputs.count == 0 || run_samples(rewrite->model, outputs, inputs, count, error));
    free(names);
    return done;
}
