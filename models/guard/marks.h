/* What fingerprints are made of. A frame's mark has a bit for each of 64 bins from 340 to 2300 Hz:
 * whether that bin stands out from its two neighbours more, or less, than it did 64 ms before. That
 * follows the moves of the harmonics, and leaves out loudness and the spectrum's envelope. */
#pragma once

#include "models/guard/block.h"

enum {
    MARK_BITS = 64,
    MARK_BINS = MARK_BITS + 2,
    MARK_PROBES = 16
};

typedef struct {
    uint64_t bits;
    uint64_t firm; /* the bits whose change was large, which noise seldom flips */
} Mark;

/* Start it zeroed. */
typedef struct {
    Lanes power[MARK_BINS];
    float firm_change; /* the least that counts as large; it sinks slowly, so pauses count little */
} MarkHistory;

/* A mark, and where in a run of stored bits to compare it. */
typedef struct {
    Mark mark;
    size_t offset;
} Probe;

typedef struct {
    void (*mark)(MarkHistory *history, const Block *block, Mark marks[LANES]);

    /* The start, below `starts`, from which `stored` differs least from the probes' firm bits. */
    size_t (*locate)(const Probe probes[MARK_PROBES], const uint64_t *stored, size_t starts);
} MarkKernels;

ISA_TABLES(MarkKernels, mark_kernels)
