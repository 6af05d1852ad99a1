#include "models/engine/repeats.h"

#include <string.h>

#include "common/base/memory.h"
#include "models/evidence/replay/fingerprint.h"

/* Each window is compared with all that comes before it. They overlap by more than the shortest
 * copy that a fingerprint finds, which is 2 s. */
enum {
    HOP_BLOCKS = 8,
    WINDOW_BLOCKS = 24
};

static void add_blocks(Fingerprinter *fingerprinter, const GateModel *gate, Blocks blocks)
{
    for (size_t i = 0; i < blocks.count; i++) {
        Lanes power[BLOCK_BINS];
        gate_transform(gate, blocks.items[i]->samples, power);
        fingerprinter_add(fingerprinter, blocks.items[i], power);
    }
}

static void leave_out(void *speech, size_t first, size_t end)
{
    caller_speech_leave_out(speech, first, end);
}

bool repeats_leave_out(const GateModel *gate, CallerSpeech *speech, bool *found, Error *error)
{
    const ReplaySearch search = {.whole = true, .on_repeat = leave_out, .context = speech};
    Fingerprinter *earlier = fingerprinter_new(error), *window = fingerprinter_new(error);
    uint8_t stored[FINGERPRINT_MAX_BYTES];
    bool searched = earlier && window;
    for (Blocks rest = caller_speech_audible(speech); searched && rest.count > HOP_BLOCKS;) {
        add_blocks(earlier, gate, blocks_first(rest, HOP_BLOCKS));
        rest = blocks_last(rest, rest.count - HOP_BLOCKS);
        fingerprinter_reset(window);
        add_blocks(window, gate, blocks_first(rest, WINDOW_BLOCKS));
        bool repeats = false;
        searched = fingerprinter_match(window, &(Span){stored, fingerprinter_save(earlier, stored)},
                                       1, search, &repeats, error);
        *found |= repeats;
    }
    explicit_bzero(stored, sizeof stored);
    fingerprinter_free(earlier);
    fingerprinter_free(window);
    return searched;
}
