/* A speaker network in ONNX, as WeSpeaker and 3D-Speaker export it for sherpa-onnx. */
#pragma once

#include "common/base/bytes.h"
#include "models/train/network/onnx.pb-c.h"

/* Refuses any other kind of file or network, by name. What it returns has one input, of the shape
 * that models/evidence/network/runtime.h asks for, and gives the embedding as its first output. */
MUST_CHECK Onnx__Model *onnx_read(const char *path, Error *error);

/* Undoes two ways in which exports differ from the network as it was trained: averages that count
 * frames past the end, and a Relu on the embedding, which loses half of it. */
MUST_CHECK bool onnx_mend(Onnx__Model *model, Error *error);

/* Takes NULL. */
void onnx_free(Onnx__Model *model);

/* Writes the model with `graph` in place of its own. */
MUST_CHECK bool onnx_write(const Onnx__Model *model, Onnx__Graph graph, Writer *writer,
                           Error *error);

/* Writes any message. Several of one type, end to end, read as one with all their lists' items. */
void onnx_append(const ProtobufCMessage *message, Writer *writer);

/* NULL if the node has none of that name. */
Onnx__Attribute *onnx_attribute(const Onnx__Node *node, const char *name);

/* These attributes point to their arguments. */
Onnx__Attribute onnx_integer(const char *name, int64_t value);
Onnx__Attribute onnx_integers(const char *name, const int64_t *values, size_t count);
