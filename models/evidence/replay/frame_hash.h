/* A binary hash of each frame, after Haitsma and Kalker's audio fingerprint. It has a bit for each
 * of 64 bins from 340 to 2300 Hz: whether that bin stands out from its two neighbours more than it
 * did 64 ms before. That follows the harmonics, and leaves out level and spectral envelope. */
#pragma once

#include "models/speech/gate/block.h"

enum {
    HASH_FIRST_BIN = 10, /* a neighbour of the highest bit's */
    HASH_BITS = 64,
    HASH_BINS = HASH_BITS + 2
};

typedef struct {
    uint64_t bits;
    uint64_t reliable; /* the bits whose change was large, which noise seldom flips */
} FrameHash;

/* Start it zeroed. */
typedef struct {
    Lanes power[HASH_BINS];
    float least_reliable; /* change; it decays slowly, so that pauses have few reliable bits */
} HashHistory;

typedef struct {
    void (*hash)(HashHistory *history, const Lanes *spectra, FrameHash hashes[LANES]);
} HashKernels;

ISA_TABLES(HashKernels, hash_kernels)
