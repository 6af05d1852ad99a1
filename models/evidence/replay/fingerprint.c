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

bool fingerprinter_match(const Fingerprinter *fingerprinter, Span stored, ReplaySearch search,
                         bool *replay, Error *error)
{
    *replay = false;
    if (fingerprinter->failed)
        return error_set(error, "out of memory for the call's fingerprint");
    if (!check_stored(stored, error))
        return false;
    if (fingerprinter->count == 0)
        return true;
    const size_t count = (stored.size - HEADER_BYTES) / WORD_BYTES;
    uint64_t padded[REPLAY_MARGIN + MAX_WORDS + REPLAY_MARGIN] = {0};
    uint64_t *words = padded + REPLAY_MARGIN;
    memcpy(words, stored.bytes + HEADER_BYTES, count * WORD_BYTES);
    for (size_t i = 0; i < count; i++)
        words[i] = search.dry_run ? be64toh(words[i]) : le64toh(words[i]);

    const size_t start = search.whole ? 0 : fingerprinter->window_start;
    ReplayQuery query = {.live = (const FrameHash *)(fingerprinter->hashes + start),
                         .frames = (fingerprinter->count - start) * LANES,
                         .stored = words,
                         .stored_count = count,
                         .on_run = search.on_repeat ? report_run : NULL,
                         .context = &(RunReporter){fingerprinter->positions + start, &search}};
    const int steps = search.any_speed ? SPEED_STEPS : 0;
    for (int step = -steps; step <= steps && (search.on_repeat || !*replay); step++) {
        query.speed = pow(SPEED_STEP, step);
        *replay |= replay_kernels(isa_best())->search(&query);
    }
    explicit_bzero(words, count * WORD_BYTES);
    return true;
}
