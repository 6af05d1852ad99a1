/* Replay detection. A fingerprint follows the exact timing and pitch of one utterance, so it
 * survives cutting, another level, codec or line, and does not match the same words said again.
 * Only speech is fingerprinted: calls that share hold music, tones or silence do not match. Nothing
 * here depends on a speaker model, or on how the samples are cut into chunks. */
#pragma once

#include <stddef.h>
#include <stdint.h>

#include "common/base/error.h"
#include "models/speech/gate/gate.h"

enum {
    FINGERPRINT_WINDOW_SAMPLES = 36 * 8000,
    FINGERPRINT_MAX_BYTES = 16384 /* about two minutes of speech; later speech is left out */
};

typedef struct Fingerprinter Fingerprinter;

/* `model` must outlive it; make one for the process from gate_builtin_weights(). */
MUST_CHECK Fingerprinter *fingerprinter_new(const GateModel *model, Error *error);

/* Wipes it. Takes NULL. */
void fingerprinter_free(Fingerprinter *fingerprinter);

/* Before any samples: has it listen in on a gate that is given the same samples, each before the
 * fingerprinter is, and so spares it most of its work. The fingerprint is the same; a gate with
 * other weights is left alone. Neither may take samples once the other is freed. */
void fingerprinter_share_gate(Fingerprinter *fingerprinter, Gate *gate);

/* Takes any number of 8 kHz samples, and never allocates. */
void fingerprinter_push(Fingerprinter *fingerprinter, const int16_t *samples, size_t count);

/* Ends a recording, taking in its last second. Samples pushed later start another recording in the
 * same fingerprint; a shared gate must be restarted for that. */
void fingerprinter_finish(Fingerprinter *fingerprinter);

/* Writes the stored form of the speech so far, 125 bytes a second, and returns its size. */
size_t fingerprinter_save(const Fingerprinter *fingerprinter, uint8_t bytes[FINGERPRINT_MAX_BYTES]);

/* A call is matched a window at a time, so that its memory is fixed. At least once in every
 * FINGERPRINT_WINDOW_SAMPLES, match it with all the stored fingerprints and then call this, which
 * keeps only the window's last seconds. It does not affect fingerprinter_save. */
void fingerprinter_slide(Fingerprinter *fingerprinter);

/* Sets `*replay` to whether the window's speech repeats a stretch of a stored fingerprint. It may
 * be asked at any time, and takes tens of microseconds. It fails if `stored` is damaged or of a
 * later version, or if the window has overflowed. */
MUST_CHECK bool fingerprinter_match(const Fingerprinter *fingerprinter, Span stored, bool *replay,
                                    Error *error);
