/* A convolution takes its input as bytes, and from there on each operation that has an 8-bit
 * counterpart stays in bytes. All others take floats, which every result is also given as; what
 * nothing uses is dropped at the end. A Relu after an operation is implied, since a result that is
 * never negative has 0 as its lowest byte. */
#include "models/train/network/quantise.h"

#include <math.h>
#include <string.h>

#include "common/base/memory.h"
#include "models/train/network/byte_form.h"
#include "models/train/network/ranges.h"
#include "models/train/network/repetition.h"

enum {
    /* A convolution at fewer positions comes after the last pooling: it is cheap, and sensitive. */
    LEAST_POSITIONS = 16,
    MOST_JOINED = 8
};
static const char RUNTIME_DOMAIN[] = "com.microsoft"; /* ONNX Runtime's own operations */

typedef struct {
    Rewrite *rewrite;
    Repetition repetition;
    const Onnx__Node *node;
    Value *input; /* its first */
    Value *result;
    bool failed;
    Error *error;
} Step;

#define INPUTS(...) ((const char *[]){__VA_ARGS__, NULL})

static Value *input_of(const Step *step, size_t number)
{
    return rewrite_value(step->rewrite, step->node->input[number]);
}

/* Whether all of a node's inputs but the first are constant floats. */
static bool has_constant_weights(const Step *step)
{
    bool constant = step->node->n_input >= 2;
    for (size_t i = 1; constant && i < step->node->n_input; i++) {
        const Onnx__Tensor *tensor = input_of(step, i)->constant;
        constant =
            tensor && tensor->raw_data.len > 0 && tensor->data_type == ONNX__TENSOR__TYPE__FLOAT;
    }
    return constant;
}

/* ONNX Runtime has run the graph, so each tensor's size agrees with its shape and its use. */
static const float *floats_of(const Step *step, size_t input)
{
    return input < step->node->n_input
               ? (const float *)input_of(step, input)->constant->raw_data.data
               : NULL;
}

static bool has_one_range(const Value *value)
{
    return value->bytes && !value->mixed;
}

/* Adds the operation that gives the result's bytes. */
static void add_result(Step *step, Operation operation)
{
    Rewrite *rewrite = step->rewrite;
    Value *result = step->result;
    const Label bytes = rewrite_label(rewrite, result, "bytes");
    operation.output = bytes.text;
    byte_form_add_range(rewrite, result);
    rewrite_add(rewrite, operation);
    result->replaced = !result->repeats;
    if (result->replaced)
        rewrite_add(rewrite, (Operation){NULL, "DequantizeLinear", INPUTS(BYTE_FORM(result)),
                                         result->name, NULL, 0});
}

static void add_filtered(Step *step, const char *const form[3], Filters filters,
                         Onnx__Attribute **attributes, size_t attribute_count)
{
    Rewrite *rewrite = step->rewrite;
    const Value *result = step->result;
    step->failed = !byte_form_add_filters(rewrite, result, filters, step->error);
    add_result(step, (Operation){NULL, "QLinearConv",
                                 INPUTS(form[0], form[1], form[2], WEIGHTS(result), RANGE(result),
                                        LABEL(result, "bias")),
                                 NULL, attributes, attribute_count});
}

static void add_convolution(Step *step)
{
    Rewrite *rewrite = step->rewrite;
    Value *input = step->input;
    const Onnx__Tensor *weights = has_constant_weights(step) ? input_of(step, 1)->constant : NULL;
    if (!weights || weights->n_dims > MOST_RANK || input->mixed ||
        (input->repeats && weights->dims[2] > 1) ||
        (!input->bytes && input->size < LEAST_POSITIONS * (size_t)weights->dims[1]))
        return;
    if (!input->bytes) {
        byte_form_add_range(rewrite, input);
        rewrite_add(rewrite, (Operation){NULL, "QuantizeLinear", INPUTS(input->name, RANGE(input)),
                                         LABEL(input, "bytes"), NULL, 0});
        rewrite_declare(rewrite, LABEL(input, "bytes"), weights->n_dims);
    }
    step->result->rank = input->rank = weights->n_dims;
    step->result->channels = (size_t)weights->dims[0];
    add_filtered(step, INPUTS(BYTE_FORM(input->bytes)),
                 (Filters){weights->dims, weights->n_dims, floats_of(step, 1), floats_of(step, 2),
                           byte_form_scale(input->bytes)},
                 step->node->attribute, step->node->n_attribute);
}

/* Turns a gain and bias for each channel's value into those for its byte. */
static void fold_ranges(const Rewrite *rewrite, const Value *value, float *gains, float *biases)
{
    for (size_t i = 0, first = 0; value->mixed && i < value->maker->n_input; i++) {
        const Value *part = rewrite_value(rewrite, value->maker->input[i]);
        fold_ranges(rewrite, part, gains + first, biases + first);
        first += part->channels;
    }
    for (size_t c = 0; !value->mixed && c < value->channels; c++) {
        gains[c] *= byte_form_scale(value->bytes);
        biases[c] -= gains[c] * (float)byte_form_zero(value->bytes);
    }
}

/* It becomes a convolution of each channel alone. */
static void add_normalisation(Step *step)
{
    Rewrite *rewrite = step->rewrite;
    const size_t channels = step->input->channels;
    if (!step->input->bytes || !has_constant_weights(step) ||
        channels != (size_t)input_of(step, 1)->constant->dims[0])
        return;
    float *gains = memory_new(2 * channels, sizeof *gains, step->error);
    if ((step->failed = !gains))
        return;
    float *biases = gains + channels;
    const Onnx__Attribute *epsilon = onnx_attribute(step->node, "epsilon");
    for (size_t c = 0; c < channels; c++) {
        gains[c] =
            floats_of(step, 1)[c] / sqrtf(floats_of(step, 4)[c] + (epsilon ? epsilon->f : 1e-5F));
        biases[c] = floats_of(step, 2)[c] - gains[c] * floats_of(step, 3)[c];
    }
    fold_ranges(rewrite, step->input, gains, biases);
    const float one = 1;
    const uint8_t zero = 0;
    rewrite_add_constant(rewrite, LABEL(step->result, "1"), ONNX__TENSOR__TYPE__FLOAT, NULL, 0,
                         SPAN(&one, 1));
    rewrite_add_constant(rewrite, LABEL(step->result, "0"), ONNX__TENSOR__TYPE__UINT8, NULL, 0,
                         SPAN(&zero, 1));
    Onnx__Attribute group = onnx_integer("group", (int64_t)channels);
    add_filtered(step,
                 INPUTS(LABEL(step->input->bytes, "bytes"), LABEL(step->result, "1"),
                        LABEL(step->result, "0")),
                 (Filters){(const int64_t[MOST_RANK]){(int64_t)channels, 1, 1, 1},
                           step->input->rank, gains, biases, 1},
                 (Onnx__Attribute *[]){&group}, 1);
    free(gains);
}

/* The bytes are joined as they are, so only a normalisation can use them. */
static void add_concatenation(Step *step)
{
    Rewrite *rewrite = step->rewrite;
    const Onnx__Node *node = step->node;
    Value *result = rewrite_value(rewrite, node->output[0]);
    Label labels[MOST_JOINED];
    const char *inputs[MOST_JOINED + 1] = {0};
    size_t channels = 0;
    for (size_t i = 0; i < node->n_input; i++) {
        const Value *part = input_of(step, i);
        if (i == MOST_JOINED || !part->bytes || part->repeats || !part->channels)
            return;
        labels[i] = rewrite_label(rewrite, part->bytes, "bytes");
        inputs[i] = labels[i].text;
        channels += part->channels;
    }
    if (onnx_attribute(node, "axis")->i != 1)
        return;
    rewrite_add(rewrite, (Operation){NULL, "Concat", inputs, LABEL(result, "bytes"),
                                     node->attribute, node->n_attribute});
    result->bytes = result;
    result->mixed = true;
    result->rank = step->input->rank;
    result->channels = channels;
}

static void add_arithmetic(Step *step, const char *type)
{
    Rewrite *rewrite = step->rewrite;
    const bool swap = step->input->repeats;
    const Value *first = input_of(step, swap), *second = input_of(step, !swap);
    if (!has_one_range(first) || !has_one_range(second) || first->repeats ||
        (second->repeats && (first->rank != 3 || !first->channels)))
        return;
    const bool varies = first->size > first->channels;
    const Label bytes = second->repeats && varies ? repetition_add(&step->repetition, rewrite,
                                                                   second, first, step->result)
                                                  : rewrite_label(rewrite, second->bytes, "bytes");
    step->result->rank = MAX(first->rank, second->rank);
    step->result->channels = MAX(first->channels, second->channels);
    step->result->repeats = varies ? 0 : second->repeats;
    add_result(step, (Operation){RUNTIME_DOMAIN, type,
                                 INPUTS(BYTE_FORM(first->bytes), bytes.text, RANGE(second->bytes),
                                        RANGE(step->result)),
                                 NULL, NULL, 0});
}

static void add_sum(Step *step)
{
    add_arithmetic(step, "QLinearAdd");
}

static void add_product(Step *step)
{
    add_arithmetic(step, "QLinearMul");
}

static void add_unary(Step *step, const char *type, size_t attribute_count)
{
    Rewrite *rewrite = step->rewrite;
    if (has_one_range(step->input))
        add_result(step, (Operation){RUNTIME_DOMAIN, type,
                                     INPUTS(BYTE_FORM(step->input->bytes), RANGE(step->result)),
                                     NULL, step->node->attribute, attribute_count});
}

static void add_sigmoid(Step *step)
{
    add_unary(step, "QLinearSigmoid", 0);
}

static void add_pooling(Step *step)
{
    if (!step->input->repeats && !onnx_attribute(step->node, "dilations"))
        add_unary(step, "QLinearAveragePool", step->node->n_attribute);
}

/* Only a mean over time, which keeps its rank. */
static void add_mean(Step *step)
{
    const Onnx__Attribute *axes = onnx_attribute(step->node, "axes");
    const Onnx__Attribute *keeps = onnx_attribute(step->node, "keepdims");
    if (!step->input->repeats && step->input->rank == 3 && (!keeps || keeps->i) && axes &&
        axes->n_ints == 1 && (axes->ints[0] == 2 || axes->ints[0] == -1))
        add_unary(step, "QLinearGlobalAveragePool", 0);
}

static void note_repetition(Step *step)
{
    size_t repeats = 0;
    const Value *averages = repetition_find(step->rewrite, step->node, &repeats);
    if (!averages || !has_one_range(averages))
        return;
    Value *result = rewrite_value(step->rewrite, step->node->output[0]);
    result->bytes = averages->bytes;
    result->rank = averages->rank;
    result->channels = averages->channels;
    result->repeats = repeats;
}

/* Those with no function only pass floats on to others. */
static const struct Rule {
    const char *type;
    void (*add)(Step *step);
} RULES[] = {
    {"Conv", add_convolution},
    {"BatchNormalization", add_normalisation},
    {"Concat", add_concatenation},
    {"Add", add_sum},
    {"Mul", add_product},
    {"Sigmoid", add_sigmoid},
    {"AveragePool", add_pooling},
    {"ReduceMean", add_mean},
    {"Slice", note_repetition},
    {"Unsqueeze", NULL},
    {"Expand", NULL},
    {"Reshape", NULL},
};

/* A node's result is its output, or that of a Relu which alone uses it. */
static const struct Rule *start_step(Step *step, const Onnx__Node *node)
{
    const struct Rule *rule = RULES;
    while (rule < RULES + COUNT_OF(RULES) && strcmp(rule->type, node->op_type) != 0)
        rule++;
    if (rule == RULES + COUNT_OF(RULES) || node->n_input == 0 || node->n_output != 1)
        return NULL;
    step->node = node;
    step->input = input_of(step, 0);
    step->result = rewrite_value(step->rewrite, node->output[0]);
    const Onnx__Node *user = step->result->uses == 1 ? step->result->user : NULL;
    if (user && strcmp(user->op_type, "Relu") == 0)
        step->result = rewrite_value(step->rewrite, user->output[0]);
    return rule;
}

static void mark_measured(Step *step)
{
    const Onnx__Graph *graph = step->rewrite->model->graph;
    for (size_t n = 0; n < graph->n_node; n++) {
        const struct Rule *rule = start_step(step, graph->node[n]);
        if (rule && (rule->add == add_convolution || step->input->measured))
            step->input->measured = step->result->measured = true;
    }
}

static bool add_nodes(Step *step)
{
    const Onnx__Graph *graph = step->rewrite->model->graph;
    for (size_t n = 0; !step->failed && n < graph->n_node; n++) {
        Onnx__Node *node = graph->node[n];
        const struct Rule *rule = start_step(step, node);
        if (rule && rule->add && step->result->measured) {
            step->result->rank = step->input->rank;
            step->result->channels = step->input->channels;
            step->result->repeats = step->input->repeats;
            rule->add(step);
            step->result->repeats = step->result->bytes ? step->result->repeats : 0;
        }
        if (node->n_output > 0 && !rewrite_value(step->rewrite, node->output[0])->replaced)
            rewrite_keep(step->rewrite, node);
    }
    return !step->failed;
}

static bool add_runtime_domain(Writer *model, Error *error)
{
    Onnx__OperatorSet set = ONNX__OPERATOR_SET__INIT;
    set.domain = (char *)RUNTIME_DOMAIN;
    set.has_version = true;
    set.version = 1;
    Onnx__Model addition = ONNX__MODEL__INIT;
    addition.operator_set = (Onnx__OperatorSet *[]){&set};
    addition.n_operator_set = 1;
    onnx_append(&addition.base, model);
    return writer_check(model, error);
}

bool quantise(const Onnx__Model *model, const float *inputs, size_t count, Writer *quantised,
              Error *error)
{
    Rewrite rewrite;
    Step step = {.rewrite = &rewrite, .error = error};
    bool done = rewrite_init(&rewrite, model, error);
    if (done)
        mark_measured(&step);
    done = done && ranges_measure(&rewrite, inputs, count, error) && add_nodes(&step) &&
           rewrite_finish(&rewrite, quantised, error) && add_runtime_domain(quantised, error);
    rewrite_destroy(&rewrite);
    return done;
}
