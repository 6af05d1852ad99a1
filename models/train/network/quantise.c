/* The scheme is that of Jacob et al., "Quantization and Training of Neural Networks for Efficient
 * Integer-Arithmetic-Only Inference": a value is scale * (byte - zero). Weights are signed, with a
 * scale for each output channel. Activations are unsigned, and span what the sample inputs reach.
 *
 *     Conv [, Relu]   becomes   QuantizeLinear, QLinearConv, DequantizeLinear
 *
 * The Relu is implied, since an output that is never negative has 0 as its lowest byte. */
#include "models/train/network/quantise.h"

#include <math.h>
#include <string.h>

#include "common/base/memory.h"
#include "models/evidence/network/network.h"
#include "models/evidence/network/runtime.h"
#include "models/train/corpus/names.h"

enum {
    /* A convolution at fewer positions comes after the pooling: it is cheap, and sensitive. */
    LEAST_POSITIONS = 16
};

/* What is known of one named value of the graph. */
typedef struct {
    const char *name;
    const Onnx__Tensor *constant;
    size_t uses;
    const Onnx__Node *user; /* the last */
    bool measured;
    float low, high;
    size_t size;
    bool has_bytes; /* the new graph has its quantised form */
    bool replaced;  /* the new graph does without the node or constant that gave it */
} Value;

typedef struct {
    const Onnx__Model *model;
    Names names;
    Value *values;   /* by name */
    Value **outputs; /* those being measured */
    Writer added;    /* the new graph's nodes and constants, as a stored graph */
} Rewrite;

static Value *value_of(const Rewrite *rewrite, const char *name)
{
    return &rewrite->values[names_find(&rewrite->names, name)];
}

static bool add_names(Names *names, char *const *texts, size_t count, Error *error)
{
    for (size_t i = 0, number = 0; i < count; i++)
        if (!names_add(names, texts[i], &number, error))
            return false;
    return true;
}

static bool index_values(Rewrite *rewrite, Error *error)
{
    const Onnx__Graph *graph = rewrite->model->graph;
    Names *names = &rewrite->names;
    bool named = add_names(names, &graph->output[0]->name, 1, error);
    for (Onnx__Node **node = graph->node; named && node < graph->node + graph->n_node; node++)
        named = add_names(names, (*node)->input, (*node)->n_input, error) &&
                add_names(names, (*node)->output, (*node)->n_output, error);
    for (size_t i = 0; named && i < graph->n_initializer; i++)
        named = add_names(names, &graph->initializer[i]->name, 1, error);
    if (!named || !(rewrite->values = memory_new(names->count, sizeof(Value), error)))
        return false;
    for (size_t i = 0; i < names->count; i++)
        rewrite->values[i].name = names->texts[i];
    for (size_t i = 0; i < graph->n_initializer; i++)
        value_of(rewrite, graph->initializer[i]->name)->constant = graph->initializer[i];
    value_of(rewrite, graph->output[0]->name)->uses++;
    for (Onnx__Node **node = graph->node; node < graph->node + graph->n_node; node++) {
        for (size_t i = 0; i < (*node)->n_input; i++) {
            value_of(rewrite, (*node)->input[i])->uses++;
            value_of(rewrite, (*node)->input[i])->user = *node;
        }
    }
    return true;
}

/* Whether it is a convolution whose weights and bias are constants of its own. */
static bool is_plain_convolution(const Rewrite *rewrite, const Onnx__Node *node)
{
    bool plain = strcmp(node->op_type, "Conv") == 0 && node->n_input >= 2 && node->n_output == 1;
    for (size_t i = 1; plain && i < node->n_input; i++) {
        const Value *value = value_of(rewrite, node->input[i]);
        plain = value->constant && value->uses == 1 && value->constant->raw_data.len > 0 &&
                value->constant->data_type == ONNX__TENSOR__TYPE__FLOAT;
    }
    return plain;
}

/* A convolution's output, or that of a Relu which alone uses it. */
static Value *result_of(const Rewrite *rewrite, const Onnx__Node *convolution)
{
    Value *output = value_of(rewrite, convolution->output[0]);
    const Onnx__Node *user = output->uses == 1 ? output->user : NULL;
    const bool rectified = user && strcmp(user->op_type, "Relu") == 0 && user->n_output == 1;
    return rectified ? value_of(rewrite, user->output[0]) : output;
}

static bool widen_range(void *context, size_t output, const float *values, size_t count,
                        Error *error)
{
    (void)error;
    Value *value = ((Rewrite *)context)->outputs[output];
    value->size = count;
    for (size_t i = 0; i < count; i++) {
        value->low = MIN(value->low, values[i]);
        value->high = MAX(value->high, values[i]);
    }
    return true;
}

/* Runs the samples through a copy of the graph that has `outputs` for its outputs. */
static bool run_samples(Rewrite *rewrite, RuntimeOutputs outputs, const float *inputs, size_t count,
                        Error *error)
{
    Onnx__Graph graph = *rewrite->model->graph;
    Onnx__Value *exposed = memory_new(outputs.count, sizeof *exposed, error);
    graph.output = memory_new(outputs.count, sizeof(Onnx__Value *), error);
    graph.n_output = outputs.count;
    for (size_t i = 0; exposed && graph.output && i < outputs.count; i++) {
        onnx__value__init(graph.output[i] = &exposed[i]);
        exposed[i].name = (char *)outputs.names[i];
    }
    Writer copy = {0};
    Runtime *runtime = NULL;
    bool done = exposed && graph.output && onnx_write(rewrite->model, graph, &copy, error) &&
                (runtime = runtime_new(writer_span(&copy), SEGMENT_FRAMES, error));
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

static bool measure_ranges(Rewrite *rewrite, const float *inputs, size_t count, Error *error)
{
    const Onnx__Graph *graph = rewrite->model->graph;
    for (Onnx__Node **node = graph->node; node < graph->node + graph->n_node; node++)
        if (is_plain_convolution(rewrite, *node))
            value_of(rewrite, (*node)->input[0])->measured = result_of(rewrite, *node)->measured =
                true;
    const char **names = memory_new(rewrite->names.count, sizeof *names, error);
    rewrite->outputs = memory_new(rewrite->names.count, sizeof(Value *), error);
    RuntimeOutputs outputs = {names, 0, widen_range, rewrite};
    for (size_t i = 0; names && rewrite->outputs && i < rewrite->names.count; i++) {
        names[outputs.count] = rewrite->values[i].name;
        rewrite->outputs[outputs.count] = &rewrite->values[i];
        outputs.count += rewrite->values[i].measured;
    }
    const bool done = names && rewrite->outputs &&
                      (outputs.count == 0 || run_samples(rewrite, outputs, inputs, count, error));
    free(names);
    return done;
}

/* The name of a new value that belongs to an old one. */
typedef struct {
    char text[48];
} Label;

static Label label_of(const Rewrite *rewrite, const Value *value, const char *part)
{
    Label label;
    snprintf(label.text, sizeof label.text, "timbre_%td_%s", value - rewrite->values, part);
    return label;
}

#define LABEL(value, part) (label_of(rewrite, value, part).text)

static void add_node(Rewrite *rewrite, Onnx__Node *node)
{
    Onnx__Graph graph = ONNX__GRAPH__INIT;
    graph.node = &node;
    graph.n_node = 1;
    onnx_append(&graph.base, &rewrite->added);
}

static void add_operation(Rewrite *rewrite, const char *operation, const char *const *inputs,
                          size_t input_count, const char *output, const Onnx__Node *attributes)
{
    Onnx__Node node = ONNX__NODE__INIT;
    node.op_type = (char *)operation;
    node.input = (char **)inputs;
    node.n_input = input_count;
    node.output = (char **)&output;
    node.n_output = 1;
    node.attribute = attributes ? attributes->attribute : NULL;
    node.n_attribute = attributes ? attributes->n_attribute : 0;
    add_node(rewrite, &node);
}

static void add_tensor(Rewrite *rewrite, Onnx__Tensor *tensor)
{
    Onnx__Graph graph = ONNX__GRAPH__INIT;
    graph.initializer = &tensor;
    graph.n_initializer = 1;
    onnx_append(&graph.base, &rewrite->added);
}

/* It has the first `rank` of `dims`. */
static void add_constant(Rewrite *rewrite, const char *name, Onnx__Tensor__Type type,
                         const int64_t *dims, size_t rank, const void *values, size_t size)
{
    Onnx__Tensor tensor = ONNX__TENSOR__INIT;
    tensor.name = (char *)name;
    tensor.dims = (int64_t *)dims;
    tensor.n_dims = rank;
    tensor.has_data_type = tensor.has_raw_data = true;
    tensor.data_type = type;
    tensor.raw_data = (ProtobufCBinaryData){size, (uint8_t *)values};
    add_tensor(rewrite, &tensor);
}

static float scale_of(const Value *activation)
{
    return fmaxf(activation->high - activation->low, 1e-6F) / UINT8_MAX;
}

static void add_range(Rewrite *rewrite, Value *activation)
{
    const float scale = scale_of(activation);
    const uint8_t zero = (uint8_t)lroundf(-activation->low / scale);
    add_constant(rewrite, LABEL(activation, "scale"), ONNX__TENSOR__TYPE__FLOAT, NULL, 0, &scale,
                 sizeof scale);
    add_constant(rewrite, LABEL(activation, "zero"), ONNX__TENSOR__TYPE__UINT8, NULL, 0, &zero, 1);
    activation->has_bytes = true;
}

/* `bias` may be NULL. ONNX Runtime has run the convolution, so the tensors' sizes agree. */
static bool add_weights(Rewrite *rewrite, Value *weights, Value *bias, float input_scale,
                        Error *error)
{
    const Onnx__Tensor *tensor = weights->constant;
    const float *values = (const float *)tensor->raw_data.data;
    const size_t count = tensor->raw_data.len / sizeof *values;
    const size_t channels = (size_t)tensor->dims[0];
    const size_t width = count / channels;
    float *scales = memory_new(1, channels * (sizeof(float) + sizeof(int32_t)) + count, error);
    if (!scales)
        return false;
    int32_t *offsets = (int32_t *)(scales + channels);
    int8_t *bytes = (int8_t *)(offsets + channels);
    for (size_t c = 0; c < channels; c++) {
        const float offset = bias ? ((const float *)bias->constant->raw_data.data)[c] : 0;
        scales[c] = fmaxf(fabsf(offset) / input_scale * 0x1p-30F, 1e-12F); /* so that it fits */
        for (size_t i = c * width; i < (c + 1) * width; i++)
            scales[c] = MAX(scales[c], fabsf(values[i]) / INT8_MAX);
        for (size_t i = c * width; i < (c + 1) * width; i++)
            bytes[i] = (int8_t)lroundf(values[i] / scales[c]);
        offsets[c] = (int32_t)lroundf(offset / input_scale / scales[c]);
    }
    add_constant(rewrite, LABEL(weights, "bytes"), ONNX__TENSOR__TYPE__INT8, tensor->dims,
                 tensor->n_dims, bytes, count);
    add_constant(rewrite, LABEL(weights, "scale"), ONNX__TENSOR__TYPE__FLOAT, tensor->dims, 1,
                 scales, channels * sizeof *scales);
    add_constant(rewrite, LABEL(weights, "zero"), ONNX__TENSOR__TYPE__INT8, NULL, 0, &(int8_t){0},
                 1);
    add_constant(rewrite, LABEL(weights, "bias"), ONNX__TENSOR__TYPE__INT32, tensor->dims, 1,
                 offsets, channels * sizeof *offsets);
    free(scales);
    weights->replaced = true;
    if (bias)
        bias->replaced = true;
    return true;
}

#define QUANTISED(value) LABEL(value, "bytes"), LABEL(value, "scale"), LABEL(value, "zero")

static bool add_convolution(Rewrite *rewrite, const Onnx__Node *node, Error *error)
{
    Value *input = value_of(rewrite, node->input[0]);
    Value *weights = value_of(rewrite, node->input[1]);
    Value *bias = node->n_input > 2 ? value_of(rewrite, node->input[2]) : NULL;
    Value *result = result_of(rewrite, node);
    if (!input->has_bytes) {
        add_range(rewrite, input);
        add_operation(rewrite, "QuantizeLinear",
                      (const char *[]){input->name, LABEL(input, "scale"), LABEL(input, "zero")}, 3,
                      LABEL(input, "bytes"), NULL);
    }
    add_range(rewrite, result);
    add_operation(rewrite, "QLinearConv",
                  (const char *[]){QUANTISED(input), QUANTISED(weights), LABEL(result, "scale"),
                                   LABEL(result, "zero"), LABEL(weights, "bias")},
                  9, LABEL(result, "bytes"), node);
    add_operation(rewrite, "DequantizeLinear", (const char *[]){QUANTISED(result)}, 3, result->name,
                  NULL);
    result->replaced = true;
    return add_weights(rewrite, weights, bias, scale_of(input), error);
}

static bool is_worth_quantising(const Rewrite *rewrite, const Onnx__Node *node)
{
    return is_plain_convolution(rewrite, node) &&
           value_of(rewrite, node->input[0])->size >=
               LEAST_POSITIONS * (size_t)value_of(rewrite, node->input[1])->constant->dims[1];
}

static bool rewrite_graph(Rewrite *rewrite, Error *error)
{
    const Onnx__Graph *graph = rewrite->model->graph;
    for (Onnx__Node **node = graph->node; node < graph->node + graph->n_node; node++) {
        if (is_worth_quantising(rewrite, *node)) {
            if (!add_convolution(rewrite, *node, error))
                return false;
        } else if ((*node)->n_output == 0 || !value_of(rewrite, (*node)->output[0])->replaced) {
            add_node(rewrite, *node);
        }
    }
    for (size_t i = 0; i < graph->n_initializer; i++)
        if (!value_of(rewrite, graph->initializer[i]->name)->replaced)
            add_tensor(rewrite, graph->initializer[i]);
    return writer_check(&rewrite->added, error);
}

bool quantise(const Onnx__Model *model, const float *inputs, size_t count, Writer *quantised,
              Error *error)
{
    Rewrite rewrite = {.model = model};
    Onnx__Graph *parts = NULL;
    bool done = index_values(&rewrite, error) && measure_ranges(&rewrite, inputs, count, error) &&
                rewrite_graph(&rewrite, error) &&
                ((parts = onnx__graph__unpack(NULL, rewrite.added.size, rewrite.added.bytes)) ||
                 error_set(error, "out of memory"));
    if (done) {
        Onnx__Graph graph = *model->graph;
        graph.node = parts->node;
        graph.n_node = parts->n_node;
        graph.initializer = parts->initializer;
        graph.n_initializer = parts->n_initializer;
        done = onnx_write(model, graph, quantised, error);
        onnx__graph__free_unpacked(parts, NULL);
    }
    free(rewrite.added.bytes);
    free(rewrite.outputs);
    free(rewrite.values);
    names_clear(&rewrite.names);
    return done;
}
