/* CAM++ averages its frames in stretches, repeats each average over its stretch, and then works on
 * every frame alike. That work is done here once for each stretch, and the repeating comes after.
 */
#pragma once

#include "models/train/network/rewrite.h"

/* If a Slice ends such a repetition, gives the averages and sets how often each is repeated. */
const Value *repetition_find(const Rewrite *rewrite, const Onnx__Node *slice, size_t *repeats);

/* Start it zeroed. It remembers the latest list of which stretch each frame is in. */
typedef struct {
    size_t frames, repeats;
    Label stretches;
} Repetition;

/* Repeats the bytes of `brief` to the length of `whole`. The new value belongs to `owner`. */
Label repetition_add(Repetition *repetition, Rewrite *rewrite, const Value *brief,
                     const Value *whole, const Value *owner);
