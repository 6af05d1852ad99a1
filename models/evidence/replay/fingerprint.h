/* Replay detection. A fingerprint follows the exact timing and pitch of one utterance, so it
 * survives cutting, another level, codec or line, and does not match the same words said again.
 * Only the caller's speech is fingerprinted: calls that share hold music, tones or a faint greeting
 * do not match. Nothing here depends on a speaker model. */
#pragma once

#include "common/base/bytes.h"
#include "common/base/error.h"
#include "models/speech/caller/speech_block.h"

enum {
    FINGERPRINT_WINDOW_SAMPLES = 36 * 8000, /* a suitable time between slides */
    FINGERPRINT_MAX_BYTES = 16384 /* about two minutes of speech; later speech is left out */
};

typedef struct Fingerprinter Fingerprinter;

MUST_CHECK Fingerprinter *fingerprinter_new(Error *error);

/* Wipes it. Takes NULL. */
void fingerprinter_free(Fingerprinter *fingerprinter);

/* `power` is the block's gate_transform. If memory runs out, every later match fails. */
void fingerprinter_add(Fingerprinter *fingerprinter, const SpeechBlock *block, const Lanes *power);

/* Forgets all speech. */
void fingerprinter_reset(Fingerprinter *fingerprinter);

/* Writes the stored form of the speech so far, 125 bytes a second, and returns its size. */
size_t fingerprinter_save(const Fingerprinter *fingerprinter, uint8_t bytes[FINGERPRINT_MAX_BYTES]);

/* Says that the speech so far has been matched, so that later matches start from its last seconds.
 * Its latest two minutes are still kept. Speech costs 1 KB a second until it is slid past. */
void fingerprinter_slide(Fingerprinter *fingerprinter);

typedef struct {
    bool whole;     /* all the speech that is kept, and not only that since the last slide */
    bool any_speed; /* also a recording played at 90% to 110% speed */
    bool dry_run;   /* scrambles the stored bits, so that it does all the work and finds nothing */

    /* Gets the positions of each run of blocks that repeats. May be NULL. */
    void (*on_repeat)(void *context, size_t first, size_t end);
    void *context;
} ReplaySearch;

/* Sets `*replay` to whether the speech repeats a stretch of any of the stored fingerprints. It
 * takes microseconds for each, and fails if one is damaged or of a later version. */
MUST_CHECK bool fingerprinter_match(const Fingerprinter *fingerprinter, const Span *stored,
                                    size_t count, ReplaySearch search, bool *replay, Error *error);
