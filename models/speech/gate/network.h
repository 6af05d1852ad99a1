/* The gate's classifier. Three convolutions over frames are pooled over each block; a dense layer
 * reads the last three blocks; a bank of leaky memories, each with a learnt rate, carries what came
 * before; and two more layers give the log odds of speech. lab/network.py trains the same shape. */
#pragma once

#include "models/speech/gate/block.h"

enum {
    NETWORK_CHANNELS = 32,
    NETWORK_POOLED = 2 * NETWORK_CHANNELS, /* means, then maxima */
    NETWORK_CONTEXT = (BLOCK_LOOK_AHEAD + 1) * NETWORK_POOLED,
    NETWORK_SUMMARY = 32,
    NETWORK_MEMORIES = 32,
    NETWORK_HEAD = 32,
};

/* Each layer is a row of biases, then a row for each input; a convolution's go tap by tap, from the
 * latest frame back. Stored weights are these, in this order. */
typedef struct {
    _Alignas(64) float first[1 + 2 * BLOCK_CUES][NETWORK_CHANNELS];
    float second[1 + 3 * NETWORK_CHANNELS][NETWORK_CHANNELS];
    float third[1 + 3 * NETWORK_CHANNELS][NETWORK_CHANNELS];
    float summary[1 + NETWORK_CONTEXT][NETWORK_SUMMARY];
    float rate[1 + NETWORK_SUMMARY][NETWORK_MEMORIES];
    float target[1 + NETWORK_SUMMARY][NETWORK_MEMORIES];
    float head[1 + NETWORK_SUMMARY + NETWORK_MEMORIES][NETWORK_HEAD];
    float odds[1 + NETWORK_HEAD];
} NetworkWeights;

/* Start it zeroed. */
typedef struct {
    Lanes cues[BLOCK_CUES];
    Lanes first[NETWORK_CHANNELS];
    Lanes second[NETWORK_CHANNELS];
    float context[NETWORK_CONTEXT]; /* the latest block first */
    float memories[NETWORK_MEMORIES];
} NetworkState;

typedef struct {
    /* Takes a block's cues, and gives the log odds for the one BLOCK_LOOK_AHEAD before it. */
    float (*step)(const NetworkWeights *weights, NetworkState *state, const Lanes *cues);
} NetworkKernels;

ISA_TABLES(NetworkKernels, network_kernels)
