#include "models/train/network/repetition.h"

#include <string.h>

#include "common/base/memory.h"
#include "models/train/network/byte_form.h"

const Value *repetition_find(const Rewrite *rewrite, const Onnx__Node *slice, size_t *repeats)
{
    static const char *const BACKWARDS[] = {"Reshape", "Expand", "Unsqueeze", "AveragePool"};
    const Onnx__Node *node = slice;
    const Value *value = NULL;
    for (size_t i = 0; i < COUNT_OF(BACKWARDS); i++) {
        value = rewrite_value(rewrite, node->input[0]);
        node = value->maker;
        if (!node || strcmp(node->op_type, BACKWARDS[i]) != 0)
            return NULL;
    }
    const Onnx__Attribute *strides = onnx_attribute(node, "strides");
    *repeats = strides && strides->n_ints == 1 ? (size_t)strides->ints[0] : 0;
    return *repeats ? value : NULL;
}

#define ADD(operation, name, ...)                                                                  \
    rewrite_add(rewrite, (Operation){.type = (operation),                                          \
                                     .inputs = (const char *[]){__VA_ARGS__, NULL},                \
                                     .output = LABEL(owner, name)})

static void add_number(Rewrite *rewrite, const char *name, int64_t number)
{
    rewrite_add_constant(rewrite, name, ONNX__TENSOR__TYPE__INT64, NULL, 0, SPAN(&number, 1));
}

static Label add_stretches(Rewrite *rewrite, const Value *whole, size_t repeats, const Value *owner)
{
    add_number(rewrite, LABEL(owner, "0"), 0);
    add_number(rewrite, LABEL(owner, "1"), 1);
    add_number(rewrite, LABEL(owner, "2"), 2);
    add_number(rewrite, LABEL(owner, "repeats"), (int64_t)repeats);
    ADD("Shape", "shape", LABEL(whole->bytes, "bytes"));
    ADD("Gather", "length", LABEL(owner, "shape"), LABEL(owner, "2"));
    ADD("Range", "frames", LABEL(owner, "0"), LABEL(owner, "length"), LABEL(owner, "1"));
    ADD("Div", "stretches", LABEL(owner, "frames"), LABEL(owner, "repeats"));
    return rewrite_label(rewrite, owner, "stretches");
}

static void add_with(Rewrite *rewrite, const char *type, const char *const *inputs,
                     const char *output, Onnx__Attribute attribute)
{
    rewrite_add(rewrite,
                (Operation){NULL, type, inputs, output, (Onnx__Attribute *[]){&attribute}, 1});
}

/* ONNX Runtime puts channels last in 8-bit operations, so these transpositions cancel its own. */
Label repetition_add(Repetition *repetition, Rewrite *rewrite, const Value *brief,
                     const Value *whole, const Value *owner)
{
    const size_t frames = whole->size / whole->channels;
    if (frames != repetition->frames || brief->repeats != repetition->repeats)
        *repetition = (Repetition){frames, brief->repeats,
                                   add_stretches(rewrite, whole, brief->repeats, owner)};
    const Onnx__Attribute order = onnx_integers("perm", (const int64_t[]){0, 2, 1}, 3);
    add_with(rewrite, "Transpose", (const char *[]){LABEL(brief->bytes, "bytes"), NULL},
             LABEL(owner, "rows"), order);
    add_with(rewrite, "Gather",
             (const char *[]){LABEL(owner, "rows"), repetition->stretches.text, NULL},
             LABEL(owner, "all_rows"), onnx_integer("axis", 1));
    add_with(rewrite, "Transpose", (const char *[]){LABEL(owner, "all_rows"), NULL},
             LABEL(owner, "repeated"), order);
    return rewrite_label(rewrite, owner, "repeated");
}
