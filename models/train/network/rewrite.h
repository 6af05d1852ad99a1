/* Makes a new ONNX graph from an old one, a node at a time. */
#pragma once

#include "models/train/corpus/names.h"
#include "models/train/network/onnx_file.h"

enum {
    MOST_RANK = 4 /* of a value that is given as bytes */
};

/* What is known of one named value of the old graph. */
typedef struct Value {
    const char *name;
    const Onnx__Tensor *constant;
    const Onnx__Node *maker;
    const Onnx__Node *user; /* the last */
    size_t uses;

    bool measured;
    float low, high;
    size_t size; /* for a whole segment */

    const struct Value *bytes; /* whose 8-bit form stands for it, if any: most often its own */
    size_t rank, channels;     /* of that form; the channels may be unknown, and 0 */
    size_t repeats;            /* if not 0, each frame of that form stands for this many */
    bool mixed;                /* that form joins others, and each keeps its own range */
    bool replaced;             /* the new graph gives its floats without its old node */
} Value;

typedef struct {
    const Onnx__Model *model;
    Names names;
    Value *values;
    Writer added;
} Rewrite;

/* Destroy it even after a failure. */
MUST_CHECK bool rewrite_init(Rewrite *rewrite, const Onnx__Model *model, Error *error);
void rewrite_destroy(Rewrite *rewrite);

/* Takes a name of the old graph. */
Value *rewrite_value(const Rewrite *rewrite, const char *name);

/* The name of a new value that belongs to an old one. */
typedef struct {
    char text[48];
} Label;
Label rewrite_label(const Rewrite *rewrite, const Value *value, const char *part);

typedef struct {
    const char *domain; /* NULL for ONNX's own */
    const char *type;
    const char *const *inputs; /* ends with NULL */
    const char *output;
    Onnx__Attribute **attributes;
    size_t attribute_count;
} Operation;

void rewrite_add(Rewrite *rewrite, Operation operation);
void rewrite_keep(Rewrite *rewrite, Onnx__Node *node);

#define SPAN(pointer, count) ((Span){(const uint8_t *)(pointer), (count) * sizeof *(pointer)})

/* It has the first `rank` of `dims`. */
void rewrite_add_constant(Rewrite *rewrite, const char *name, Onnx__Tensor__Type type,
                          const int64_t *dims, size_t rank, Span values);

/* States the rank of a new value of bytes. ONNX Runtime needs that to choose its fast layout, and
 * cannot infer it after a Reshape to a computed shape. */
void rewrite_declare(Rewrite *rewrite, const char *name, size_t rank);

/* Writes the new model, less all that its output does not need. */
MUST_CHECK bool rewrite_finish(Rewrite *rewrite, Writer *model, Error *error);
