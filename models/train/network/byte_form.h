/* The 8-bit forms of a graph's values, after Jacob et al., "Quantization and Training of Neural
 * Networks for Efficient Integer-Arithmetic-Only Inference": a value is scale * (byte - zero).
 * Weights are signed, with a scale for each output channel. Activations are unsigned, and span
 * their measured range. A form is three new values: "bytes", "scale" and "zero". */
#pragma once

#include "models/train/network/rewrite.h"

/* These need a `rewrite` in scope. */
#define LABEL(value, part) (rewrite_label(rewrite, value, part).text)
#define RANGE(value) LABEL(value, "scale"), LABEL(value, "zero")
#define BYTE_FORM(value) LABEL(value, "bytes"), RANGE(value)

float byte_form_scale(const Value *activation);
uint8_t byte_form_zero(const Value *activation);

/* Adds the scale and zero of an activation, whose bytes the caller adds. */
void byte_form_add_range(Rewrite *rewrite, Value *activation);

typedef struct {
    const int64_t *dims; /* output channels first */
    size_t rank;
    const float *weights;
    const float *bias; /* or NULL */
    float input_scale;
} Filters;

/* Adds a convolution's weights, as the values WEIGHTS(owner), and its "bias". */
MUST_CHECK bool byte_form_add_filters(Rewrite *rewrite, const Value *owner, Filters filters,
                                      Error *error);
#define WEIGHTS(owner) LABEL(owner, "weights"), LABEL(owner, "steps"), LABEL(owner, "middle")
