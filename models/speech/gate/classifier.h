/* The gate's neural network. Three dilated convolutions over frames are pooled over each block; a
 * dense layer reads the last three blocks; a gated recurrent layer carries what came before; and
 * two more layers give the log odds of speech. models/train/gate trains the same shape. */
#pragma once

#include "models/speech/gate/block.h"

enum {
    CLASSIFIER_CHANNELS = 32,
    CLASSIFIER_POOLED = 2 * CLASSIFIER_CHANNELS, /* means, then maxima */
    CLASSIFIER_CONTEXT = (BLOCK_LOOK_AHEAD + 1) * CLASSIFIER_POOLED,
    CLASSIFIER_SUMMARY = 32,
    CLASSIFIER_MEMORIES = 32,
    CLASSIFIER_HEAD = 32,
};

/* Each layer is a row of biases, then a row for each input; a convolution's go tap by tap, from the
 * latest frame back. Stored weights are these, in this order. */
typedef struct {
    _Alignas(64) float first[1 + 2 * BLOCK_CUES][CLASSIFIER_CHANNELS];
    float second[1 + 3 * CLASSIFIER_CHANNELS][CLASSIFIER_CHANNELS];
    float third[1 + 3 * CLASSIFIER_CHANNELS][CLASSIFIER_CHANNELS];
    float summary[1 + CLASSIFIER_CONTEXT][CLASSIFIER_SUMMARY];
    float rate[1 + CLASSIFIER_SUMMARY][CLASSIFIER_MEMORIES];
    float target[1 + CLASSIFIER_SUMMARY][CLASSIFIER_MEMORIES];
    float head[1 + CLASSIFIER_SUMMARY + CLASSIFIER_MEMORIES][CLASSIFIER_HEAD];
    float odds[1 + CLASSIFIER_HEAD];
} ClassifierWeights;

/* Start it zeroed. */
typedef struct {
    Lanes cues[BLOCK_CUES];
    Lanes first[CLASSIFIER_CHANNELS];
    Lanes second[CLASSIFIER_CHANNELS];
    float context[CLASSIFIER_CONTEXT]; /* the latest block first */
    float memories[CLASSIFIER_MEMORIES];
} ClassifierState;

typedef struct {
    /* Takes a block's cues, and gives the log odds for the one BLOCK_LOOK_AHEAD before it. */
    float (*step)(const ClassifierWeights *weights, ClassifierState *state, const Lanes *cues);
} ClassifierKernels;

ISA_TABLES(ClassifierKernels, classifier_kernels)
