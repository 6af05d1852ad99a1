#include "models/speech/gate/classifier.h"

#include "common/base/memory.h"
#include "models/speech/gate/delay_line.h"

enum {
    UNITS = CLASSIFIER_CHANNELS,
    TILE = 8 / VECTORS /* outputs at a time: eight sums keep the multipliers busy */
};

_Static_assert(CLASSIFIER_SUMMARY == +UNITS && CLASSIFIER_MEMORIES == +UNITS &&
                   CLASSIFIER_HEAD == +UNITS,
               "all layers have one width");

typedef float Row[UNITS];

typedef struct {
    size_t inputs;
    size_t taps;
    size_t spacing_frames;
} Shape;

INLINE void convolve_tile(const Row *rows, Shape shape, const DelayLine *in, size_t unit,
                          Lanes *out)
{
    Floats sums[TILE][VECTORS];
    UNROLL
    for (size_t i = 0; i < TILE * VECTORS; i++)
        sums[i / VECTORS][i % VECTORS] = splat(rows[0][unit + i / VECTORS]);
    for (size_t tap = 0; tap < shape.taps; tap++) {
        for (size_t input = 0; input < shape.inputs; input++) {
            const float *weights = *++rows + unit;
            UNROLL
            for (size_t i = 0; i < TILE * VECTORS; i++)
                sums[i / VECTORS][i % VECTORS] +=
                    weights[i / VECTORS] *
                    delayed(in + input, i % VECTORS * WIDTH, tap * shape.spacing_frames);
        }
    }
    UNROLL
    for (size_t i = 0; i < TILE * VECTORS; i++)
        store(out[unit + i / VECTORS].lane + i % VECTORS * WIDTH,
              maximum(sums[i / VECTORS][i % VECTORS], splat(0)));
}

/* `out` may be `in`. */
static void convolve(const Row *rows, Shape shape, Lanes *last, const Lanes *in, Lanes *out)
{
    DelayLine lines[BLOCK_CUES];
    delay_lines_advance(last, in, shape.inputs, lines);
    for (size_t unit = 0; unit < UNITS; unit += TILE)
        convolve_tile(rows, shape, lines, unit, out);
}

static void pool(const Lanes *in, float *pooled)
{
    for (size_t unit = 0; unit < UNITS; unit++) {
        float sum = 0;
        float most = 0;
        for (size_t frame = 0; frame < LANES; frame++) {
            sum += in[unit].lane[frame];
            most = MAX(most, in[unit].lane[frame]);
        }
        pooled[unit] = sum / LANES;
        pooled[UNITS + unit] = most;
    }
}

/* A dense layer whose outputs are clamped from below: 0 makes it a ReLU. */
static void dense(const Row *rows, const float *in, size_t inputs, float least, float *out)
{
    Floats sums[UNITS / WIDTH];
    memcpy(sums, rows[0], sizeof sums);
    for (size_t input = 0; input < inputs; input++) {
        UNROLL
        for (size_t v = 0; v < COUNT_OF(sums); v++)
            sums[v] += in[input] * load(rows[1 + input] + v * WIDTH);
    }
    for (size_t v = 0; v < COUNT_OF(sums); v++)
        store(out + v * WIDTH, maximum(sums[v], splat(least)));
}

/* Each memory moves towards a sigmoid target, at a sigmoid rate. */
static void remember(const ClassifierWeights *weights, const float *summary, float *memories)
{
    Row rate;
    Row target;
    dense(weights->rate, summary, UNITS, -30, rate);
    dense(weights->target, summary, UNITS, -30, target);
    for (size_t i = 0; i < UNITS; i += WIDTH) {
        const Floats gap = 1 / (1 + exponential(-load(target + i))) - load(memories + i);
        store(memories + i, load(memories + i) + gap / (1 + exponential(-load(rate + i))));
    }
}

static float step(const ClassifierWeights *weights, ClassifierState *state, const Lanes *cues)
{
    Lanes frames[UNITS];
    convolve(weights->first, (Shape){BLOCK_CUES, 2, 1}, state->cues, cues, frames);
    convolve(weights->second, (Shape){UNITS, 3, 2}, state->first, frames, frames);
    convolve(weights->third, (Shape){UNITS, 3, 5}, state->second, frames, frames);
    memmove(state->context + CLASSIFIER_POOLED, state->context,
            (CLASSIFIER_CONTEXT - CLASSIFIER_POOLED) * sizeof(float));
    pool(frames, state->context);

    float known[2 * UNITS]; /* the summary, then the memories */
    dense(weights->summary, state->context, CLASSIFIER_CONTEXT, 0, known);
    remember(weights, known, state->memories);
    memcpy(known + UNITS, state->memories, sizeof state->memories);

    Row head;
    dense(weights->head, known, COUNT_OF(known), 0, head);
    float odds = weights->odds[0];
    for (size_t unit = 0; unit < UNITS; unit++)
        odds += weights->odds[1 + unit] * head[unit];
    return odds;
}

const ClassifierKernels ISA_TABLE(classifier_kernels) = {.step = step};
