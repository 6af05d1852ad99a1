#include "models/train/network/onnx_file.h"

#include <string.h>

#include "common/base/file.h"
#include "common/base/memory.h"
#include "common/console/text.h"
#include "models/engine/model.h"
#include "models/evidence/network/network.h"
#include "models/train/corpus/names.h"

static const char *metadata_of(const Onnx__Model *model, const char *key)
{
    for (size_t i = 0; i < model->n_metadata; i++)
        if (strcmp(model->metadata[i]->key, key) == 0)
            return model->metadata[i]->value;
    return "";
}

/* Both frameworks train on features less their mean, which also takes out the samples' scale, so
 * the metadata's normalize_samples and feature_normalize_type make no difference. */
static bool check_metadata(const Onnx__Model *model, Error *error)
{
    const char *framework = metadata_of(model, "framework");
    const char *rate = metadata_of(model, "sample_rate");
    if (strcmp(framework, "wespeaker") != 0 && strcmp(framework, "3d-speaker") != 0)
        return error_set(error,
                         "its metadata gives the framework as \"%s\"; Timbre takes \"wespeaker\" "
                         "and \"3d-speaker\" networks, as sherpa-onnx publishes them",
                         TEXT_ESCAPED(framework));
    if (strcmp(rate, "16000") != 0)
        return error_set(error, "its metadata gives the sample_rate as \"%s\", not 16000",
                         TEXT_ESCAPED(rate));
    return true;
}

static bool check_weights(const Onnx__Graph *graph, Error *error)
{
    for (size_t i = 0; i < graph->n_initializer; i++)
        if (graph->initializer[i]->n_external_data > 0)
            return error_set(error, "its weights are in other files; export it as one file");
    return true;
}

static bool check_input(const Onnx__Graph *graph, Error *error)
{
    const Onnx__Type *type = graph->n_input == 1 ? graph->input[0]->type : NULL;
    const Onnx__Shape *shape = type && type->tensor ? type->tensor->shape : NULL;
    if (!shape || shape->n_dim != 3 || shape->dim[1]->has_value ||
        shape->dim[2]->value != NETWORK_BANDS || graph->n_output == 0)
        return error_set(error, "it does not take one input of any number of frames of %d bands",
                         NETWORK_BANDS);
    return true;
}

Onnx__Model *onnx_read(const char *path, Error *error)
{
    size_t size = 0;
    uint8_t *bytes = file_read(path, MODEL_MAX_BYTES, &size, error);
    if (!bytes)
        return NULL;
    Onnx__Model *model = onnx__model__unpack(NULL, size, bytes);
    free(bytes);
    if (!model || !model->graph)
        error_format(error, "not an ONNX file, or only part of one");
    else if (check_metadata(model, error) && check_weights(model->graph, error) &&
             check_input(model->graph, error))
        return model;
    error_add_context(error, "%s", path);
    onnx_free(model);
    return NULL;
}

/* PyTorch averages a short last window over its own frames, and ONNX Runtime over the whole kernel
 * if told to count padding, which the exporter does even where there is none. */
static void mend_pooling(const Onnx__Node *node)
{
    const Onnx__Attribute *pads = onnx_attribute(node, "pads");
    Onnx__Attribute *counts = onnx_attribute(node, "count_include_pad");
    bool padded = onnx_attribute(node, "auto_pad") != NULL;
    for (size_t i = 0; pads && i < pads->n_ints; i++)
        padded |= pads->ints[i] != 0;
    if (counts && !padded)
        counts->i = 0;
}

bool onnx_mend(Onnx__Model *model, Error *error)
{
    const Onnx__Graph *graph = model->graph;
    for (Onnx__Node **node = graph->node; node < graph->node + graph->n_node; node++) {
        mend_pooling(*node);
        if (strcmp((*node)->op_type, "Relu") != 0 || (*node)->n_output != 1 ||
            strcmp((*node)->output[0], graph->output[0]->name) != 0)
            continue;
        free((*node)->op_type);
        if (!((*node)->op_type = name_copy("Identity", error)))
            return false;
    }
    return true;
}

void onnx_free(Onnx__Model *model)
{
    if (model)
        onnx__model__free_unpacked(model, NULL);
}

typedef struct {
    ProtobufCBuffer base;
    Writer *writer;
} WriterBuffer;

static void append(ProtobufCBuffer *buffer, size_t size, const uint8_t *bytes)
{
    write_bytes(((WriterBuffer *)buffer)->writer, bytes, size);
}

void onnx_append(const ProtobufCMessage *message, Writer *writer)
{
    WriterBuffer buffer = {{append}, writer};
    protobuf_c_message_pack_to_buffer(message, &buffer.base);
}

bool onnx_write(const Onnx__Model *model, Onnx__Graph graph, Writer *writer, Error *error)
{
    Onnx__Model changed = *model;
    changed.graph = &graph;
    onnx_append(&changed.base, writer);
    return writer_check(writer, error);
}

Onnx__Attribute *onnx_attribute(const Onnx__Node *node, const char *name)
{
    for (size_t i = 0; i < node->n_attribute; i++)
        if (strcmp(node->attribute[i]->name, name) == 0)
            return node->attribute[i];
    return NULL;
}

Onnx__Attribute onnx_integer(const char *name, int64_t value)
{
    Onnx__Attribute attribute = ONNX__ATTRIBUTE__INIT;
    attribute.name = (char *)name;
    attribute.has_type = attribute.has_i = true;
    attribute.type = ONNX__ATTRIBUTE__TYPE__INT;
    attribute.i = value;
    return attribute;
}

Onnx__Attribute onnx_integers(const char *name, const int64_t *values, size_t count)
{
    Onnx__Attribute attribute = onnx_integer(name, 0);
    attribute.has_i = false;
    attribute.type = ONNX__ATTRIBUTE__TYPE__INTS;
    attribute.ints = (int64_t *)values;
    attribute.n_ints = count;
    return attribute;
}
