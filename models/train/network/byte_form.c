#include "models/train/network/byte_form.h"

#include <math.h>

#include "common/base/memory.h"

/* Without VNNI, x86 adds pairs of products in 16 bits. Larger weights could overflow those, so ONNX
 * Runtime would use slower instructions. */
static const float LARGEST_WEIGHT = 64;

float byte_form_scale(const Value *activation)
{
    return fmaxf(activation->high - activation->low, 1e-6F) / UINT8_MAX;
}

uint8_t byte_form_zero(const Value *activation)
{
    return (uint8_t)lroundf(-activation->low / byte_form_scale(activation));
}

void byte_form_add_range(Rewrite *rewrite, Value *activation)
{
    const float scale = byte_form_scale(activation);
    const uint8_t zero = byte_form_zero(activation);
    rewrite_add_constant(rewrite, LABEL(activation, "scale"), ONNX__TENSOR__TYPE__FLOAT, NULL, 0,
                         SPAN(&scale, 1));
    rewrite_add_constant(rewrite, LABEL(activation, "zero"), ONNX__TENSOR__TYPE__UINT8, NULL, 0,
                         SPAN(&zero, 1));
    activation->bytes = activation;
}

/* Rounds a filter's weights to multiples of `step`, and keeps their sum. Its inputs are mostly
 * positive, so an error in the sum would shift every output. The weights that lie nearest to
 * halfway make up the difference. */
static void round_weights(const float *weights, size_t count, float step, int8_t *rounded)
{
    float lost = 0;
    for (size_t i = 0; i < count; i++) {
        rounded[i] = (int8_t)lroundf(weights[i] / step);
        lost += weights[i] / step - rounded[i];
    }
    const float direction = copysignf(1, lost);
    for (long moves = labs(lroundf(lost)); moves > 0; moves--) {
        size_t best = 0;
        float most = 0;
        for (size_t i = 0; i < count; i++) {
            const float remainder = direction * (weights[i] / step - rounded[i]);
            if (remainder > most) {
                most = remainder;
                best = i;
            }
        }
        rounded[best] = (int8_t)(rounded[best] + direction);
    }
}

bool byte_form_add_filters(Rewrite *rewrite, const Value *owner, Filters filters, Error *error)
{
    const size_t channels = (size_t)filters.dims[0];
    size_t width = 1;
    for (size_t d = 1; d < filters.rank; d++)
        width *= (size_t)filters.dims[d];
    float *steps = memory_new(channels, sizeof(float) + sizeof(int32_t) + width, error);
    if (!steps)
        return false;
    int32_t *bias = (int32_t *)(steps + channels);
    int8_t *weights = (int8_t *)(bias + channels);
    for (size_t c = 0; c < channels; c++) {
        const float offset = filters.bias ? filters.bias[c] / filters.input_scale : 0;
        steps[c] = fmaxf(fabsf(offset) * 0x1p-30F, 1e-12F); /* so that the bias fits */
        for (size_t i = c * width; i < (c + 1) * width; i++)
            steps[c] = MAX(steps[c], fabsf(filters.weights[i]) / LARGEST_WEIGHT);
        round_weights(filters.weights + c * width, width, steps[c], weights + c * width);
        bias[c] = (int32_t)lroundf(offset / steps[c]);
    }
    const int8_t middle = 0;
    rewrite_add_constant(rewrite, LABEL(owner, "weights"), ONNX__TENSOR__TYPE__INT8, filters.dims,
                         filters.rank, SPAN(weights, channels * width));
    rewrite_add_constant(rewrite, LABEL(owner, "steps"), ONNX__TENSOR__TYPE__FLOAT, filters.dims, 1,
                         SPAN(steps, channels));
    rewrite_add_constant(rewrite, LABEL(owner, "middle"), ONNX__TENSOR__TYPE__INT8, NULL, 0,
                         SPAN(&middle, 1));
    rewrite_add_constant(rewrite, LABEL(owner, "bias"), ONNX__TENSOR__TYPE__INT32, filters.dims, 1,
                         SPAN(bias, channels));
    free(steps);
    return true;
}
