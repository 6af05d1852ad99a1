/* Each 2 s of the call is aligned with the stored hashes at the least Hamming distance over a few
 * probe frames. Along that alignment a CUSUM test looks for a run in which more reliable bits agree
 * than when a practised speaker says the same words twice.
 *
 * A change of speed scales time and frequency, so it is undone by moving hashes and their bits. */
#include "models/evidence/replay/alignment.h"

#include <limits.h>
#include <math.h>

#include "common/base/memory.h"
#include "models/simd/vector.h"

/* Agreement is the reliable bits that agree less those that do not, as a share of all of them. */
#define NEUTRAL_AGREEMENT 0.2F
#define CAPPED_AGREEMENT 0.55F
#define PROMISING_AGREEMENT 0.25F /* of the probes, to follow an alignment at another speed */
#define REPLAY_EVIDENCE 160.0F

enum {
    MOST_SHIFTS = 13, /* different distances that bits move by */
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

/* Live frames are numbered at the stored speech's tempo. */
typedef struct {
    const ReplayQuery *query;
    ptrdiff_t frames;
    double live_per_stored;
    size_t shift_count; /* 0 at the stored speed */
    struct {
        unsigned left; /* a rotation */
        uint64_t bits; /* that it brings to their places */
    } shifts[MOST_SHIFTS];
} Pair;

static void plan_shifts(Pair *pair, double speed)
{
    for (int bit = 0; bit < HASH_BITS; bit++) {
        const int distance = (int)lround((HASH_FIRST_BIN + 1 + bit) * (speed - 1));
        const unsigned left = (unsigned)distance % HASH_BITS;
        if (bit + distance < 0 || bit + distance >= HASH_BITS)
            continue;
        if (pair->shift_count == 0 || pair->shifts[pair->shift_count - 1].left != left)
            pair->shifts[pair->shift_count++].left = left;
        pair->shifts[pair->shift_count - 1].bits |= 1ULL << (HASH_BITS - 1 - bit);
    }
}

INLINE uint64_t rotate(uint64_t bits, unsigned left)
{
    return bits << left | bits >> -left % HASH_BITS;
}

INLINE size_t live_frame(const Pair *pair, ptrdiff_t frame)
{
    return MIN((size_t)((double)MAX(frame, 0) * pair->live_per_stored + 0.5),
               pair->query->frames - 1);
}

INLINE FrameHash live_hash(const Pair *pair, ptrdiff_t frame)
{
    if (pair->shift_count == 0)
        return pair->query->live[frame];
    const FrameHash hash = pair->query->live[live_frame(pair, frame)];
    FrameHash moved = {0};
    for (size_t i = 0; i < pair->shift_count; i++) {
        moved.bits |= rotate(hash.bits, pair->shifts[i].left) & pair->shifts[i].bits;
        moved.reliable |= rotate(hash.reliable, pair->shifts[i].left) & pair->shifts[i].bits;
    }
    return moved;
}

static float block_evidence(const Pair *pair, ptrdiff_t shift, ptrdiff_t first)
{
    const uint64_t *stored = pair->query->stored;
    int reliable = 0;
    int errors = 0;
    for (ptrdiff_t at = first; at < first + LANES / STRIDE; at++) {
        const ptrdiff_t frame = at * STRIDE + shift;
        if (at < 0 || at >= (ptrdiff_t)pair->query->stored_count || frame < 0 ||
            frame >= pair->frames || !stored[at])
            continue;
        const FrameHash hash = live_hash(pair, frame);
        reliable += __builtin_popcountll(hash.reliable);
        errors += __builtin_popcountll((hash.bits ^ stored[at]) & hash.reliable);
    }
    return MIN((float)(reliable - 2 * errors), CAPPED_AGREEMENT * (float)reliable) -
           NEUTRAL_AGREEMENT * (float)reliable;
}

/* Stored bits `at` are set against live frame `at * STRIDE + shift`. A run starts where the sum
 * was last zero, and ends at its peak. */
static bool run_found(const Pair *pair, ptrdiff_t shift, ptrdiff_t middle)
{
    const ReplayQuery *query = pair->query;
    float evidence = 0, peak = 0;
    ptrdiff_t start = 0, first = 0, last = 0;
    for (ptrdiff_t at = middle - REACH_FRAMES / STRIDE; at < middle + REACH_FRAMES / STRIDE;
         at += LANES / STRIDE) {
        start = evidence > 0 ? start : at;
        evidence = MAX(evidence, 0) + block_evidence(pair, shift, at);
        if (evidence > peak) {
            peak = evidence;
            first = start * STRIDE + shift;
            last = at * STRIDE + shift + LANES - 1;
        }
    }
    if (peak >= REPLAY_EVIDENCE && query->on_run)
        query->on_run(query->context, live_frame(pair, first), live_frame(pair, last) + 1);
    return peak >= REPLAY_EVIDENCE;
}

/* Of each two hashes that could be a probe, takes the one with more reliable bits. */
static void choose_probes(const Pair *pair, ptrdiff_t first_frame, Probe *probes)
{
    for (size_t i = 0; i < PROBES; i++) {
        probes[i] = (Probe){0};
        for (size_t offset = 2 * i; offset < 2 * i + 2; offset++) {
            const ptrdiff_t frame = first_frame + (ptrdiff_t)offset * STRIDE;
            const FrameHash hash = frame < pair->frames ? live_hash(pair, frame) : (FrameHash){0};
            if (__builtin_popcountll(hash.reliable) > __builtin_popcountll(probes[i].hash.reliable))
                probes[i] = (Probe){hash, offset};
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

static bool is_promising(const Probe probes[PROBES], const uint64_t *stored)
{
    int reliable = 0, errors = 0;
    for (size_t i = 0; i < PROBES; i++) {
        const FrameHash hash = probes[i].hash;
        reliable += __builtin_popcountll(hash.reliable);
        errors += __builtin_popcountll((stored[probes[i].offset] ^ hash.bits) & hash.reliable);
    }
    return (float)(reliable - 2 * errors) > PROMISING_AGREEMENT * (float)reliable;
}

static bool segment_found(const Pair *pair, ptrdiff_t first_frame)
{
    Probe probes[PROBES];
    choose_probes(pair, first_frame, probes);
    const size_t found =
        locate(probes, pair->query->stored - REPLAY_MARGIN / 2, pair->query->stored_count);
    const ptrdiff_t start = (ptrdiff_t)found - REPLAY_MARGIN / 2;
    if (pair->shift_count > 0 && !is_promising(probes, pair->query->stored + start))
        return false;
    for (ptrdiff_t nudge = -1; nudge <= 1; nudge++)
        if (run_found(pair, first_frame + nudge - start * STRIDE, start + PROBES))
            return true;
    return false;
}

static bool search(const ReplayQuery *query)
{
    Pair pair = {.query = query,
                 .frames = (ptrdiff_t)((double)query->frames * query->speed),
                 .live_per_stored = 1 / query->speed};
    if (query->speed != 1)
        plan_shifts(&pair, query->speed);
    const ptrdiff_t last_start = MAX(pair.frames - SEGMENT_FRAMES, 0);
    bool found = false;
    for (ptrdiff_t frame = 0; frame < pair.frames && (query->on_run || !found);
         frame += SEGMENT_FRAMES) {
        const ptrdiff_t start = MIN(frame, last_start);
        found |= segment_found(&pair, start) || segment_found(&pair, start + STRIDE / 2);
    }
    return found;
}

const ReplayKernels ISA_TABLE(replay_kernels) = {.search = search};
