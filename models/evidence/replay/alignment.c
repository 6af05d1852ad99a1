/* Each 2 s of the call is aligned with the stored hashes at the least Hamming distance over a few
 * probe frames. Along that alignment a CUSUM test looks for a run in which more reliable bits agree
 * than when a practised speaker says the same words twice. */
#include "models/evidence/replay/alignment.h"

#include <limits.h>

#include "common/base/memory.h"
#include "models/simd/vector.h"

/* Agreement is the reliable bits that agree less those that do not, as a share of all of them. */
#define NEUTRAL_AGREEMENT 0.2F
#define CAPPED_AGREEMENT 0.55F
#define REPLAY_EVIDENCE 160.0F

enum {
    PROBES = 16,
    STRIDE = REPLAY_STRIDE_FRAMES,
    SEGMENT_FRAMES = 2 * PROBES * STRIDE,
    REACH_FRAMES = 3 * SEGMENT_FRAMES /* how far from a segment its alignment is followed */
};

_Static_assert(SEGMENT_FRAMES <= REPLAY_MARGIN * STRIDE, "probes stay within the margins");

/* A hash, and where in a run of stored bits to compare it. */
typedef struct {
    FrameHash hash;
    size_t offset;
} Probe;

typedef struct {
    const FrameHash *live;
    ptrdiff_t frames;
    const uint64_t *stored;
    ptrdiff_t stored_count;
} Pair;

static float block_evidence(const Pair *pair, ptrdiff_t shift, ptrdiff_t first)
{
    int reliable = 0;
    int errors = 0;
    for (ptrdiff_t at = first; at < first + LANES / STRIDE; at++) {
        const ptrdiff_t frame = at * STRIDE + shift;
        if (at < 0 || at >= pair->stored_count || frame < 0 || frame >= pair->frames ||
            !pair->stored[at])
            continue;
        const FrameHash hash = pair->live[frame];
        reliable += __builtin_popcountll(hash.reliable);
        errors += __builtin_popcountll((hash.bits ^ pair->stored[at]) & hash.reliable);
    }
    return MIN((float)(reliable - 2 * errors), CAPPED_AGREEMENT * (float)reliable) -
           NEUTRAL_AGREEMENT * (float)reliable;
}

/* Stored bits `at` are set against live frame `at * STRIDE + shift`. */
static bool run_found(const Pair *pair, ptrdiff_t shift, ptrdiff_t middle)
{
    float evidence = 0;
    for (ptrdiff_t at = middle - REACH_FRAMES / STRIDE; at < middle + REACH_FRAMES / STRIDE;
         at += LANES / STRIDE) {
        evidence = MAX(evidence, 0) + block_evidence(pair, shift, at);
        if (evidence >= REPLAY_EVIDENCE)
            return true;
    }
    return false;
}

/* Of each two hashes that could be a probe, takes the one with more reliable bits. */
static void choose_probes(const Pair *pair, ptrdiff_t first_frame, Probe *probes)
{
    for (size_t i = 0; i < PROBES; i++) {
        probes[i] = (Probe){0};
        for (size_t offset = 2 * i; offset < 2 * i + 2; offset++) {
            const ptrdiff_t frame = first_frame + (ptrdiff_t)offset * STRIDE;
            if (frame < pair->frames && __builtin_popcountll(pair->live[frame].reliable) >
                                            __builtin_popcountll(probes[i].hash.reliable))
                probes[i] = (Probe){pair->live[frame], offset};
        }
    }
}

/* The start, below `starts`, from which `stored` differs least from the probes' reliable bits. */
static size_t locate(const Probe probes[PROBES], const uint64_t *stored, size_t starts)
{
    size_t best = 0;
    int least = INT_MAX;
    for (size_t start = 0; start < starts; start++) {
        int errors = 0;
        UNROLL
        for (size_t i = 0; i < PROBES; i++)
            errors += __builtin_popcountll(
                (stored[start + probes[i].offset] ^ probes[i].hash.bits) & probes[i].hash.reliable);
        if (errors < least) {
            least = errors;
            best = start;
        }
    }
    return best;
}

static bool segment_found(const Pair *pair, ptrdiff_t first_frame)
{
    Probe probes[PROBES];
    choose_probes(pair, first_frame, probes);
    const size_t found =
        locate(probes, pair->stored - REPLAY_MARGIN / 2, (size_t)pair->stored_count);
    const ptrdiff_t start = (ptrdiff_t)found - REPLAY_MARGIN / 2;
    for (ptrdiff_t nudge = -1; nudge <= 1; nudge++)
        if (run_found(pair, first_frame + nudge - start * STRIDE, start + PROBES))
            return true;
    return false;
}

static bool search(const FrameHash *live, size_t frames, const uint64_t *stored,
                   size_t stored_count)
{
    const Pair pair = {live, (ptrdiff_t)frames, stored, (ptrdiff_t)stored_count};
    const ptrdiff_t segments = howmany(pair.frames, SEGMENT_FRAMES);
    const ptrdiff_t last_start = MAX(pair.frames - SEGMENT_FRAMES, 0);
    for (ptrdiff_t i = 0; i < segments; i++) {
        const ptrdiff_t start = MIN(i * SEGMENT_FRAMES, last_start);
        if (segment_found(&pair, start) || segment_found(&pair, start + STRIDE / 2))
            return true;
    }
    return false;
}

const ReplayKernels ISA_TABLE(replay_kernels) = {.search = search};
