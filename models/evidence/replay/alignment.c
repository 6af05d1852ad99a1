/* Each 2 s of the call is aligned with the stored hashes at the least Hamming distance over a few
 * probe frames. Along that alignment a CUSUM test looks for a run in which more reliable bits agree
 * than when a practised speaker says the same words twice.
 *
 * A change of speed scales time and frequency, so it is undone by moving hashes and their bits. */
#include "models/evidence/replay/alignment.h"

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
    COUNT_PLACES = 5,     /* binary digits of a count up to that */
    LOCATED_AT_ONCE = 32, /* fingerprints */
    START_BITS = 16,      /* that hold the number of a place in one */
    STRIDE = REPLAY_STRIDE_FRAMES,
    BLOCK_WORDS = LANES / STRIDE,
    SEGMENT_FRAMES = 2 * PROBES * STRIDE,
    REACH_FRAMES = 3 * SEGMENT_FRAMES /* how far from a segment its alignment is followed */
};

/* A hash, and where in a run of stored bits to compare it. */
typedef struct {
    FrameHash hash;
    size_t offset;
} Probe;

typedef struct {
    ptrdiff_t first_frame;
    Probe probes[PROBES];
    ptrdiff_t starts[LOCATED_AT_ONCE]; /* its best place in each fingerprint located */
} Segment;

/* The live hashes as they would be at the stored speech's speed. */
typedef struct {
    const ReplayQuery *query;
    const FrameHash *hashes;
    ptrdiff_t frames;
    double live_per_stored;
} Live;

typedef struct {
    unsigned left; /* a rotation */
    uint64_t bits; /* that it brings to their places */
} Shift;

typedef uint64_t Words __attribute__((vector_size(4 * WIDTH)));

enum {
    WORDS = sizeof(Words) / sizeof(uint64_t)
};

_Static_assert(PROBES + WORDS <= REPLAY_MARGIN, "probes stay within the margins");

INLINE Words load_words(const void *from)
{
    Words words;
    memcpy(&words, from, sizeof words);
    return words;
}

static size_t plan_shifts(double speed, Shift shifts[MOST_SHIFTS])
{
    size_t count = 0;
    for (int bit = 0; bit < HASH_BITS; bit++) {
        const int distance = (int)lround((HASH_FIRST_BIN + 1 + bit) * (speed - 1));
        const unsigned left = (unsigned)distance % HASH_BITS;
        if (bit + distance < 0 || bit + distance >= HASH_BITS)
            continue;
        if (count == 0 || shifts[count - 1].left != left)
            shifts[count++] = (Shift){left, 0};
        shifts[count - 1].bits |= 1ULL << (HASH_BITS - 1 - bit);
    }
    return count;
}

INLINE size_t live_frame(const Live *live, ptrdiff_t frame)
{
    return MIN((size_t)((double)MAX(frame, 0) * live->live_per_stored + 0.5),
               live->query->frames - 1);
}

static void undo_speed(const Live *live, FrameHash *hashes)
{
    enum {
        HASHES = sizeof(Words) / sizeof(FrameHash)
    };
    Shift shifts[MOST_SHIFTS];
    const size_t count = plan_shifts(live->query->speed, shifts);
    for (ptrdiff_t frame = 0; frame < live->frames + HASHES; frame++)
        hashes[frame] = live->query->live[live_frame(live, frame)];
    for (ptrdiff_t frame = 0; frame < live->frames; frame += HASHES) {
        const Words words = load_words(hashes + frame);
        Words moved = {0};
        for (const Shift *shift = shifts; shift < shifts + count; shift++)
            moved |= (words << shift->left | words >> -shift->left % HASH_BITS) & shift->bits;
        memcpy(hashes + frame, &moved, sizeof moved);
    }
}

static float block_evidence(const Live *live, StoredBits stored, ptrdiff_t shift, ptrdiff_t first)
{
    int reliable = 0;
    int errors = 0;
    UNROLL
    for (ptrdiff_t i = 0; i < BLOCK_WORDS; i++) {
        const ptrdiff_t at = first + i, frame = at * STRIDE + shift;
        if (frame < 0 || frame >= live->frames || !stored.words[at])
            continue;
        const FrameHash hash = live->hashes[frame];
        reliable += __builtin_popcountll(hash.reliable);
        errors += __builtin_popcountll((hash.bits ^ stored.words[at]) & hash.reliable);
    }
    return MIN((float)(reliable - 2 * errors), CAPPED_AGREEMENT * (float)reliable) -
           NEUTRAL_AGREEMENT * (float)reliable;
}

/* Stored bits `at` are set against live frame `at * STRIDE + shift`. A run starts where the sum
 * was last zero, and ends at its peak. */
static bool run_found(const Live *live, StoredBits stored, ptrdiff_t shift, ptrdiff_t middle)
{
    const ReplayQuery *query = live->query;
    const ptrdiff_t end = MIN(MIN(middle + REACH_FRAMES / STRIDE, (ptrdiff_t)stored.count),
                              (live->frames - shift) / STRIDE + 1);
    float evidence = 0, peak = 0;
    ptrdiff_t start = 0, first = 0, last = 0;
    for (ptrdiff_t at = middle - REACH_FRAMES / STRIDE; at < end; at += BLOCK_WORDS) {
        if (at + BLOCK_WORDS <= MAX(0, -shift / STRIDE))
            continue;
        start = evidence > 0 ? start : at;
        evidence = MAX(evidence, 0) + block_evidence(live, stored, shift, at);
        if (evidence > peak) {
            peak = evidence;
            first = start * STRIDE + shift;
            last = at * STRIDE + shift + LANES - 1;
        }
    }
    if (peak >= REPLAY_EVIDENCE && query->on_run)
        query->on_run(query->context, live_frame(live, first), live_frame(live, last) + 1);
    return peak >= REPLAY_EVIDENCE;
}

/* Of each two hashes that could be a probe, takes the one with more reliable bits. */
static void choose_probes(const Live *live, ptrdiff_t first_frame, Segment *segment)
{
    *segment = (Segment){.first_frame = first_frame};
    for (size_t offset = 0; offset < 2 * PROBES; offset++) {
        const ptrdiff_t frame = first_frame + (ptrdiff_t)offset * STRIDE;
        const FrameHash hash = frame < live->frames ? live->hashes[frame] : (FrameHash){0};
        Probe *probe = &segment->probes[offset / 2];
        if (__builtin_popcountll(hash.reliable) > __builtin_popcountll(probe->hash.reliable))
            *probe = (Probe){hash, offset};
    }
}

/* The set bits of each byte, times 2 to the power of `place`. */
INLINE Words count_bytes(Words words, int place)
{
    const uint64_t nibbles = 0x0F0F0F0F0F0F0F0F;
#if WIDTH > 4
    const uint64_t low = 0x0302020102010100, high = 0x0403030203020201; /* by nibble */
    const Words counts = load_words((uint64_t[]){low, high, low, high, low, high, low, high})
                         << place;
    return (Words)X86(shuffle_epi8)((Register)counts, (Register)(words & nibbles)) +
           (Words)X86(shuffle_epi8)((Register)counts, (Register)(words >> 4 & nibbles));
#else
    words -= words >> 1 & 0x5555555555555555;
    words = (words & 0x3333333333333333) + (words >> 2 & 0x3333333333333333);
    return ((words + (words >> 4)) & nibbles) << place;
#endif
}

INLINE Words sum_bytes(Words words)
{
#if defined(X86)
    return (Words)X86(sad_epu8)((Register)words, (Register){0});
#else
    return (Words)vpaddlq_u32(vpaddlq_u16(vpaddlq_u8((uint8x16_t)words)));
#endif
}

/* A full adder for each bit: leaves the low bit of the sum in `*sum`, and returns the carry. */
INLINE Words add_bits(Words *sum, Words a, Words b)
{
#if WIDTH == 16 /* GCC takes two instructions for a majority */
    const Words carry =
        (Words)_mm512_ternarylogic_epi64((Register)a, (Register)b, (Register)*sum, 0xE8);
#else
    const Words carry = (a & b) | (*sum & (a ^ b));
#endif
    *sum ^= a ^ b;
    return carry;
}

/* The set bits of all the inputs, lane by lane, by Harley and Seal's carry-save adders. Each round
 * leaves one vector to count, and half as many of twice the weight. */
INLINE Words count_bits(Words inputs[PROBES])
{
    Words counts = {0};
    UNROLL
    for (int place = 0; place < COUNT_PLACES; place++) {
        const int count = PROBES >> place;
        Words sum = inputs[0];
        UNROLL
        for (int i = 1; i < count; i += 2)
            inputs[i / 2] = add_bits(&sum, inputs[i], i + 1 < count ? inputs[i + 1] : (Words){0});
        counts += count_bytes(sum, place);
    }
    return sum_bytes(counts);
}

/* Each lane's least key. A start's key has the probes' errors from there, above its number. */
INLINE Words rank_starts(const Words *bits, const Words *reliable, const Probe *probes,
                         StoredBits stored)
{
    Words numbers;
    for (size_t i = 0; i < WORDS; i++)
        numbers[i] = i;
    Ints least = (Ints)((Words){0} + INT32_MAX);
    for (size_t start = 0; start < stored.count; start += WORDS, numbers += WORDS) {
        const uint64_t *words = stored.words - PROBES + start;
        Words errors[PROBES];
        UNROLL
        for (size_t i = 0; i < PROBES; i++)
            errors[i] = (load_words(words + probes[i].offset) ^ bits[i]) & reliable[i];
        const Ints past_end = (Ints)numbers >= (int32_t)stored.count;
        Ints keys = ((Ints)(count_bits(errors) << START_BITS | numbers) | past_end) & INT32_MAX;
        order_pair(&keys, &least);
    }
    return (Words)least;
}

/* Finds the first start in each fingerprint from which it differs least from the probes' reliable
 * bits. Taking several lets the processor begin one before it has finished the last. */
static void locate(Segment *segment, const StoredBits *stored, size_t count)
{
    Words bits[PROBES], reliable[PROBES], least[LOCATED_AT_ONCE];
    for (size_t i = 0; i < PROBES; i++) {
        bits[i] = (Words){0} + segment->probes[i].hash.bits;
        reliable[i] = (Words){0} + segment->probes[i].hash.reliable;
    }
    for (size_t s = 0; s < count; s++)
        least[s] = rank_starts(bits, reliable, segment->probes, stored[s]);
    for (size_t s = 0; s < count; s++) {
        uint64_t best = INT32_MAX;
        for (size_t i = 0; i < WORDS; i++)
            best = MIN(best, least[s][i]);
        segment->starts[s] = (ptrdiff_t)(best % (1 << START_BITS)) - PROBES;
    }
}

static bool is_promising(const Probe probes[PROBES], const uint64_t *words)
{
    int reliable = 0, errors = 0;
    for (size_t i = 0; i < PROBES; i++) {
        const FrameHash hash = probes[i].hash;
        reliable += __builtin_popcountll(hash.reliable);
        errors += __builtin_popcountll((words[probes[i].offset] ^ hash.bits) & hash.reliable);
    }
    return (float)(reliable - 2 * errors) > PROMISING_AGREEMENT * (float)reliable;
}

static bool segment_found(const Live *live, const Segment *segment, StoredBits stored,
                          ptrdiff_t start)
{
    if (live->query->speed != 1 && !is_promising(segment->probes, stored.words + start))
        return false;
    for (ptrdiff_t nudge = -1; nudge <= 1; nudge++)
        if (run_found(live, stored, segment->first_frame + nudge - start * STRIDE, start + PROBES))
            return true;
    return false;
}

/* Stored hashes are a stride apart, so it probes again half a stride later. */
static bool search_segment(const Live *live, ptrdiff_t first_frame)
{
    const ReplayQuery *query = live->query;
    Segment even, odd;
    choose_probes(live, first_frame, &even);
    choose_probes(live, first_frame + STRIDE / 2, &odd);
    bool found = false;
    for (size_t first = 0; first < query->stored_count; first += LOCATED_AT_ONCE) {
        const StoredBits *stored = query->stored + first;
        const size_t count = MIN(query->stored_count - first, LOCATED_AT_ONCE);
        locate(&even, stored, count);
        locate(&odd, stored, count);
        for (size_t s = 0; s < count; s++)
            found |= stored[s].count && (segment_found(live, &even, stored[s], even.starts[s]) ||
                                         segment_found(live, &odd, stored[s], odd.starts[s]));
    }
    return found;
}

static bool search(const ReplayQuery *query)
{
    const Live live = {query, query->speed == 1 ? query->live : query->room,
                       (ptrdiff_t)((double)query->frames * query->speed), 1 / query->speed};
    if (query->speed != 1)
        undo_speed(&live, query->room);
    const ptrdiff_t last_start = MAX(live.frames - SEGMENT_FRAMES, 0);
    bool found = false;
    for (ptrdiff_t frame = 0; frame < live.frames && (query->on_run || !found);
         frame += SEGMENT_FRAMES)
        found |= search_segment(&live, MIN(frame, last_start));
    return found;
}

const ReplayKernels ISA_TABLE(replay_kernels) = {.search = search};
