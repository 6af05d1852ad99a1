#include "models/train/network/rewrite.h"

#include "common/base/memory.h"

static bool add_names(Names *names, char *const *texts, size_t count, Error *error)
{
    for (size_t i = 0, number = 0; i < count; i++)
        if (!names_add(names, texts[i], &number, error))
            return false;
    return true;
}

Value *rewrite_value(const Rewrite *rewrite, const char *name)
{
    return &rewrite->values[names_find(&rewrite->names, name)];
}

bool rewrite_init(Rewrite *rewrite, const Onnx__Model *model, Error *error)
{
    *rewrite = (Rewrite){.model = model};
    const Onnx__Graph *graph = model->graph;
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
        rewrite_value(rewrite, graph->initializer[i]->name)->constant = graph->initializer[i];
    rewrite_value(rewrite, graph->output[0]->name)->uses++;
    for (Onnx__Node **node = graph->node; node < graph->node + graph->n_node; node++) {
        for (size_t i = 0; i < (*node)->n_input; i++) {
            rewrite_value(rewrite, (*node)->input[i])->uses++;
            rewrite_value(rewrite, (*node)->input[i])->user = *node;
        }
        for (size_t i = 0; i < (*node)->n_output; i++)
            rewrite_value(rewrite, (*node)->output[i])->maker = *node;
    }
    return true;
}

void rewrite_destroy(Rewrite *rewrite)
{
    free(rewrite->added.bytes);
    free(rewrite->values);
    names_clear(&rewrite->names);
}

Label rewrite_label(const Rewrite *rewrite, const Value *value, const char *part)
{
    Label label;
    snprintf(label.text, sizeof label.text, "timbre_%td_%s", value - rewrite->values, part);
    return label;
}

void rewrite_keep(Rewrite *rewrite, Onnx__Node *node)
{
    Onnx__Graph graph = ONNX__GRAPH__INIT;
    graph.node = &node;
    graph.n_node = 1;
    onnx_append(&graph.base, &rewrite->added);
}

void rewrite_add(Rewrite *rewrite, Operation operation)
{
    Onnx__Node node = ONNX__NODE__INIT;
    node.domain = (char *)operation.domain;
    node.op_type = (char *)operation.type;
    node.input = (char **)operation.inputs;
    while (node.input[node.n_input])
        node.n_input++;
    node.output = (char **)&operation.output;
    node.n_output = 1;
    node.attribute = operation.attributes;
    node.n_attribute = operation.attribute_count;
    rewrite_keep(rewrite, &node);
}

static void add_tensors(Rewrite *rewrite, Onnx__Tensor **tensors, size_t count)
{
    Onnx__Graph graph = ONNX__GRAPH__INIT;
    graph.initializer = tensors;
    graph.n_initializer = count;
    onnx_append(&graph.base, &rewrite->added);
}

void rewrite_add_constant(Rewrite *rewrite, const char *name, Onnx__Tensor__Type type,
                          const int64_t *dims, size_t rank, Span values)
{
    Onnx__Tensor tensor = ONNX__TENSOR__INIT;
    tensor.name = (char *)name;
    tensor.dims = (int64_t *)dims;
    tensor.n_dims = rank;
    tensor.has_data_type = tensor.has_raw_data = true;
    tensor.data_type = type;
    tensor.raw_data = (ProtobufCBinaryData){values.size, (uint8_t *)values.bytes};
    add_tensors(rewrite, (Onnx__Tensor *[]){&tensor}, 1);
}

void rewrite_declare(Rewrite *rewrite, const char *name, size_t rank)
{
    Onnx__Dimension unknown = ONNX__DIMENSION__INIT;
    Onnx__Shape shape = ONNX__SHAPE__INIT;
    shape.dim = (Onnx__Dimension *[MOST_RANK]){&unknown, &unknown, &unknown, &unknown};
    shape.n_dim = rank;
    Onnx__TensorType tensor = ONNX__TENSOR_TYPE__INIT;
    tensor.has_element_type = true;
    tensor.element_type = ONNX__TENSOR__TYPE__UINT8;
    tensor.shape = &shape;
    Onnx__Type type = ONNX__TYPE__INIT;
    type.tensor = &tensor;
    Onnx__Value value = ONNX__VALUE__INIT;
    value.name = (char *)name;
    value.type = &type;
    Onnx__Graph graph = ONNX__GRAPH__INIT;
    graph.value_info = (Onnx__Value *[]){&value};
    graph.n_value_info = 1;
    onnx_append(&graph.base, &rewrite->added);
}

#define SWAP(a, b)                                                                                 \
    do {                                                                                           \
        void *const held = (a);                                                                    \
        (a) = (b);                                                                                 \
        (b) = held;                                                                                \
    } while (0)

/* Gives `graph` those of `parts` that its first output needs, which it moves to their lists' ends.
 */
static bool take_needed(Onnx__Graph *graph, Onnx__Graph *parts, Error *error)
{
    Names needed = {0};
    bool done = add_names(&needed, &graph->output[0]->name, 1, error);
    size_t first = parts->n_node;
    for (size_t n = parts->n_node; done && n-- > 0;) {
        const Onnx__Node *node = parts->node[n];
        bool is_needed = false;
        for (size_t i = 0; i < node->n_output; i++)
            is_needed |= names_find(&needed, node->output[i]) != NAME_ABSENT;
        if (!is_needed)
            continue;
        done = add_names(&needed, node->input, node->n_input, error);
        first--;
        SWAP(parts->node[n], parts->node[first]);
    }
    graph->node = parts->node + first;
    graph->n_node = parts->n_node - first;
    first = parts->n_initializer;
    for (size_t n = parts->n_initializer; n-- > 0;) {
        if (names_find(&needed, parts->initializer[n]->name) == NAME_ABSENT)
            continue;
        first--;
        SWAP(parts->initializer[n], parts->initializer[first]);
    }
    graph->initializer = parts->initializer + first;
    graph->n_initializer = parts->n_initializer - first;
    graph->n_output = 1;
    names_clear(&needed);
    return done;
}

bool rewrite_finish(Rewrite *rewrite, Writer *model, Error *error)
{
    Onnx__Graph graph = *rewrite->model->graph;
    add_tensors(rewrite, graph.initializer, graph.n_initializer);
    if (!writer_check(&rewrite->added, error))
        return false;
    Onnx__Graph *parts = onnx__graph__unpack(NULL, rewrite->added.size, rewrite->added.bytes);
    if (!parts)
        return error_set(error, "out of memory");
    graph.value_info = parts->value_info;
    graph.n_value_info = parts->n_value_info;
    const bool done =
        take_needed(&graph, parts, error) && onnx_write(rewrite->model, graph, model, error);
    onnx__graph__free_unpacked(parts, NULL);
    return done;
}
