/* The stored form is "TFP", a version byte, and the bits of every fourth frame's hash as
 * little-endian 64-bit words. A pause is kept as zeros, so that timing survives when two lines'
 * gates disagree about its ends; a long one is cut short. */
#include "models/evidence/replay/fingerprint.h"

#include <endian.h>
#include <math.h>
#include <string.h>

#include "common/base/memory.h"
#include "models/evidence/replay/alignment.h"

#define MAGIC "TFP"

enum {
    VERSION = 1,
    MAGIC_BYTES = sizeof MAGIC - 1,
    HEADER_BYTES = MAGIC_BYTES + 1,
    WORD_BYTES = sizeof(uint64_t),
    MAX_WORDS = (FINGERPRINT_MAX_BYTES - HEADER_BYTES) / WORD_BYTES,
    PAUSE_BLOCKS = 8,
    OVERLAP_BLOCKS = 16, /* matched again after a slide: twice the shortest copy that is caught */
    KEPT_BLOCKS = 512,
    SPEED_STEPS = 7 /* on each side of 1 */
};
static const double SPEED_STEP = 1.015; /* a copy is still found half a step from its speed */

struct Fingerprinter {
    HashHistory history;
    uint64_t words[MAX_WORDS];
    size_t frames; /* up to the end of the latest speech, whether or not there was room */
    bool failed;

    /* The latest blocks, pauses included. */
    FrameHash (*hashes)[LANES];
    size_t *positions;
    size_t count, capacity;
    size_t window_start;
};

Fingerprinter *fingerprinter_new(Error *error)
{
    return memory_new(1, sizeof(Fingerprinter), error);
}

void fingerprinter_reset(Fingerprinter *fingerprinter)
{
    memory_wipe_free(fingerprinter->hashes,
                     fingerprinter->capacity * sizeof *fingerprinter->hashes);
    free(fingerprinter->positions);
    explicit_bzero(fingerprinter, sizeof *fingerprinter);
}

void fingerprinter_free(Fingerprinter *fingerprinter)
{
    if (fingerprinter)
        fingerprinter_reset(fingerprinter);
    free(fingerprinter);
}

/* It copies, since realloc would leave the old hashes unwiped. */
static bool make_room(Fingerprinter *fingerprinter, size_t count)
{
    if (count <= fingerprinter->capacity)
        return true;
    const size_t capacity = count + count / 2 + OVERLAP_BLOCKS;
    size_t *positions = reallocarray(fingerprinter->positions, capacity, sizeof *positions);
    FrameHash(*hashes)[LANES] = positions ? calloc(capacity, sizeof *hashes) : NULL;
    fingerprinter->positions = positions ? positions : fingerprinter->positions;
    if (!hashes)
        return false;
    if (fingerprinter->count)
        memcpy(hashes, fingerprinter->hashes, fingerprinter->count * sizeof *hashes);
    memory_wipe_free(fingerprinter->hashes, fingerprinter->capacity * sizeof *hashes);
    fingerprinter->hashes = hashes;
    fingerprinter->capacity = capacity;
    return true;
}

static void append(Fingerprinter *fingerprinter, const FrameHash *hashes, size_t position)
{
    memcpy(fingerprinter->hashes[fingerprinter->count], hashes, sizeof *fingerprinter->hashes);
    fingerprinter->positions[fingerprinter->count++] = position;
    for (size_t f = 0; f < LANES; f += REPLAY_STRIDE_FRAMES) {
        const size_t word = (fingerprinter->frames + f) / REPLAY_STRIDE_FRAMES;
        if (word < MAX_WORDS)
            fingerprinter->words[word] = htole64(hashes[f].bits);
    }
    fingerprinter->frames += LANES;
}

void fingerprinter_add(Fingerprinter *fingerprinter, const SpeechBlock *block, const Lanes *power)
{
    static const FrameHash PAUSE[LANES];
    const size_t count = fingerprinter->count;
    const size_t next = count ? fingerprinter->positions[count - 1] + 1 : block->position;
    const size_t pause_blocks = MIN(block->position - next, PAUSE_BLOCKS);
    fingerprinter->failed |= !make_room(fingerprinter, count + pause_blocks + 1);
    if (fingerprinter->failed)
        return;
    for (size_t i = 0; i < pause_blocks; i++)
        append(fingerprinter, PAUSE, next + i);
    if (pause_blocks > 0)
        memset(fingerprinter->history.power, 0, sizeof fingerprinter->history.power);
    FrameHash hashes[LANES];
    hash_kernels(isa_best())->hash(&fingerprinter->history, power, hashes);
    for (size_t f = 0; f < LANES; f++)
        hashes[f] = block->echo >> f & 1 ? PAUSE[f] : hashes[f];
    append(fingerprinter, hashes, block->position);
}

size_t fingerprinter_save(const Fingerprinter *fingerprinter, uint8_t bytes[FINGERPRINT_MAX_BYTES])
{
    const size_t size = MIN(fingerprinter->frames / REPLAY_STRIDE_FRAMES, MAX_WORDS) * WORD_BYTES;
    memcpy(bytes, MAGIC, MAGIC_BYTES);
    bytes[MAGIC_BYTES] = VERSION;
    memcpy(bytes + HEADER_BYTES, fingerprinter->words, size);
    return HEADER_BYTES + size;
}

void fingerprinter_slide(Fingerprinter *fingerprinter)
{
    if (fingerprinter->count > KEPT_BLOCKS) {
        const size_t dropped = fingerprinter->count - KEPT_BLOCKS;
        memmove(fingerprinter->hashes, fingerprinter->hashes + dropped,
                KEPT_BLOCKS * sizeof *fingerprinter->hashes);
        memmove(fingerprinter->positions, fingerprinter->positions + dropped,
                KEPT_BLOCKS * sizeof *fingerprinter->positions);
        fingerprinter->count = KEPT_BLOCKS;
    }
    fingerprinter->window_start = MAX(fingerprinter->count, OVERLAP_BLOCKS) - OVERLAP_BLOCKS;
}

static bool check_stored(Span stored, Error *error)
{
    if (stored.size < HEADER_BYTES || memcmp(stored.bytes, MAGIC, MAGIC_BYTES) != 0)
        return error_set(error, "a stored fingerprint is some other kind of data");
    if (stored.bytes[MAGIC_BYTES] != VERSION)
        return error_set(error, "a stored fingerprint is of version %d, and this release reads %d",
                         stored.bytes[MAGIC_BYTES], VERSION);
    if (stored.size > FINGERPRINT_MAX_BYTES || (stored.size - HEADER_BYTES) % WORD_BYTES != 0)
        return error_set(error, "a stored fingerprint cannot be %zu bytes long", stored.size);
    return true;
}

typedef struct {
    const size_t *positions;
    const ReplaySearch *search;
} RunReporter;

static void report_run(void *context, size_t first, size_t end)
{
    const RunReporter *reporter = context;
    reporter->search->on_repeat(reporter->search->context, reporter->positions[first / LANES],
                                reporter->positions[(end - 1) / LANES] + 1);
}

/* `words` is zeroed, and has room for them all with a margin around each. */
static void unpack(const Span *stored, size_t count, bool scrambled, uint64_t *words,
                   StoredBits *bits)
{
    for (size_t i = 0; i < count; i++) {
        words += REPLAY_MARGIN;
        bits[i] = (StoredBits){words, (stored[i].size - HEADER_BYTES) / WORD_BYTES};
        memcpy(words, stored[i].bytes + HEADER_BYTES, bits[i].count * WORD_BYTES);
        for (const uint64_t *end = words + bits[i].count; words < end; words++)
            *words = scrambled ? be64toh(*words) : le64toh(*words);
    }
}

static bool search_speeds(ReplayQuery query, bool any_speed)
{
    const int steps = any_speed ? SPEED_STEPS : 0;
    bool found = false;
    for (int step = -steps; step <= steps && (query.on_run || !found); step++) {
        query.speed = pow(SPEED_STEP, step);
        found |= replay_kernels(isa_best())->search(&query);
    }
    return found;
}

bool fingerprinter_match(const Fingerprinter *fingerprinter, const Span *stored, size_t count,
                         ReplaySearch search, bool *replay, Error *error)
{
    *replay = false;
    if (count && fingerprinter->failed)
        return error_set(error, "out of memory for the call's fingerprint");
    size_t word_count = REPLAY_MARGIN;
    for (size_t i = 0; i < count; i++) {
        if (!check_stored(stored[i], error))
            return false;
        word_count += stored[i].size / WORD_BYTES + REPLAY_MARGIN;
    }
    if (count == 0 || fingerprinter->count == 0)
        return true;
    const size_t start = search.whole ? 0 : fingerprinter->window_start;
    const size_t frames = (fingerprinter->count - start) * LANES;
    const size_t room = search.any_speed ? replay_room(frames) : 0;
    const size_t bytes =
        count * sizeof(StoredBits) + room * sizeof(FrameHash) + word_count * WORD_BYTES;
    StoredBits *bits = memory_new(1, bytes, error); /* then the room, then the words */
    if (!bits)
        return false;
    const ReplayQuery query = {.live = (const FrameHash *)(fingerprinter->hashes + start),
                               .frames = frames,
                               .stored = bits,
                               .stored_count = count,
                               .room = (FrameHash *)(bits + count),
                               .on_run = search.on_repeat ? report_run : NULL,
                               .context =
                                   &(RunReporter){fingerprinter->positions + start, &search}};
    unpack(stored, count, search.dry_run, (uint64_t *)(query.room + room), bits);
    *replay = search_speeds(query, search.any_speed);
    memory_wipe_free(bits, bytes);
    return true;
}
