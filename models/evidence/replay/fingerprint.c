/* The stored form is "TFP", a version byte, and the bits of every fourth frame's hash as
 * little-endian 64-bit words. A pause is kept as zeros, so that timing survives when two lines'
 * gates disagree about its ends; a long one is cut short. */
#include "models/evidence/replay/fingerprint.h"

#include <endian.h>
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
    KEPT_FRAMES = 256, /* by a slide: twice the shortest copy that is caught */
    /* A pause and the gate's look-ahead may be left over from the window before. */
    MAX_LIVE_FRAMES = KEPT_FRAMES + LANES * (FINGERPRINT_WINDOW_SAMPLES / GATE_BLOCK_SAMPLES +
                                             PAUSE_BLOCKS + BLOCK_LOOK_AHEAD + 2),
};

struct Fingerprinter {
    HashHistory history;
    FrameHash unsettled[BLOCK_LOOK_AHEAD + 1][LANES];
    FrameHash live[MAX_LIVE_FRAMES];
    uint64_t words[MAX_WORDS];
    size_t frames;       /* up to the end of the latest speech, whether or not there was room */
    size_t pause_blocks; /* since then */
    size_t first_live;   /* the frame that the window starts with */
    bool finished;       /* the recording is, though a shared gate may go on */
    BlockListener listener;
    const GateModel *model;
    Gate *gate; /* its own, or NULL if it shares one */
    const Gate *shared_gate;
};

static void keep_speech(Fingerprinter *fingerprinter, const FrameHash *hashes)
{
    if (fingerprinter->frames > 0)
        fingerprinter->frames += MIN(fingerprinter->pause_blocks, PAUSE_BLOCKS) * LANES;
    fingerprinter->pause_blocks = 0;
    for (size_t i = 0; i < LANES; i++) {
        const size_t frame = fingerprinter->frames++;
        if (frame - fingerprinter->first_live < MAX_LIVE_FRAMES)
            fingerprinter->live[frame - fingerprinter->first_live] = hashes[i];
        if (frame % REPLAY_STRIDE_FRAMES == 0 && frame / REPLAY_STRIDE_FRAMES < MAX_WORDS)
            fingerprinter->words[frame / REPLAY_STRIDE_FRAMES] = htole64(hashes[i].bits);
    }
}

static void on_block(void *context, const Block *block)
{
    Fingerprinter *fingerprinter = context;
    const size_t slots = COUNT_OF(fingerprinter->unsettled);
    fingerprinter->finished &= block->index > 0;
    if (fingerprinter->finished)
        return;
    hash_kernels(isa_best())
        ->hash(&fingerprinter->history, block, fingerprinter->unsettled[block->index % slots]);
    if (block->settled_speech)
        keep_speech(fingerprinter,
                    fingerprinter->unsettled[(block->index - BLOCK_LOOK_AHEAD) % slots]);
    else
        fingerprinter->pause_blocks++;
}

Fingerprinter *fingerprinter_new(const GateModel *model, Error *error)
{
    Fingerprinter *fingerprinter = memory_new(1, sizeof *fingerprinter, error);
    if (!fingerprinter)
        return NULL;
    fingerprinter->model = model;
    fingerprinter->gate = gate_new(model, error);
    if (!fingerprinter->gate) {
        free(fingerprinter);
        return NULL;
    }
    fingerprinter->listener = (BlockListener){.on_block = on_block, .context = fingerprinter};
    gate_listen(fingerprinter->gate, &fingerprinter->listener);
    return fingerprinter;
}

void fingerprinter_free(Fingerprinter *fingerprinter)
{
    if (fingerprinter)
        gate_free(fingerprinter->gate);
    memory_wipe_free(fingerprinter, sizeof *fingerprinter);
}

void fingerprinter_share_gate(Fingerprinter *fingerprinter, Gate *gate)
{
    if (!gate_has_weights(gate, fingerprinter->model))
        return;
    gate_free(fingerprinter->gate);
    fingerprinter->gate = NULL;
    fingerprinter->shared_gate = gate;
    gate_listen(gate, &fingerprinter->listener);
}

void fingerprinter_push(Fingerprinter *fingerprinter, const int16_t *samples, size_t count)
{
    if (fingerprinter->gate)
        gate_push(fingerprinter->gate, samples, count);
}

void fingerprinter_finish(Fingerprinter *fingerprinter)
{
    if (fingerprinter->gate) {
        gate_finish(fingerprinter->gate);
        gate_restart(fingerprinter->gate);
    } else if (!fingerprinter->finished) {
        gate_finish_for(fingerprinter->shared_gate, fingerprinter->listener);
    }
    fingerprinter->finished = true;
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
    const size_t frames = fingerprinter->frames - fingerprinter->first_live;
    if (frames <= KEPT_FRAMES || frames > MAX_LIVE_FRAMES)
        return;
    FrameHash *live = fingerprinter->live;
    memmove(live, live + frames - KEPT_FRAMES, KEPT_FRAMES * sizeof *live);
    memset(live + KEPT_FRAMES, 0, (frames - KEPT_FRAMES) * sizeof *live);
    fingerprinter->first_live = fingerprinter->frames - KEPT_FRAMES;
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

bool fingerprinter_match(const Fingerprinter *fingerprinter, Span stored, bool *replay,
                         Error *error)
{
    const size_t frames = fingerprinter->frames - fingerprinter->first_live;
    if (frames > MAX_LIVE_FRAMES)
        return error_set(error, "part of the call was not checked for a replay");
    if (!check_stored(stored, error))
        return false;
    const size_t count = (stored.size - HEADER_BYTES) / WORD_BYTES;
    uint64_t padded[REPLAY_MARGIN + MAX_WORDS + REPLAY_MARGIN] = {0};
    uint64_t *words = padded + REPLAY_MARGIN;
    memcpy(words, stored.bytes + HEADER_BYTES, count * WORD_BYTES);
    for (size_t i = 0; i < count; i++)
        words[i] = le64toh(words[i]);
    *replay = replay_kernels(isa_best())->search(fingerprinter->live, frames, words, count);
    explicit_bzero(words, count * WORD_BYTES);
    return true;
}
