/* The speech gate, a neural voice activity detector: tells speech from silence, noise, tones and
 * music, a quarter of a second at a time. It lets the short pauses within speech through. Its
 * answers do not depend on the audio's chunking, level or DC offset. */
#pragma once

#include <stddef.h>
#include <stdint.h>

#include "common/base/bytes.h"
#include "common/base/error.h"

enum {
    GATE_BLOCK_SAMPLES = 2048,  /* there is one answer for each block */
    GATE_DELAY_SAMPLES = 6272,  /* a sample's answer is final once this many more are in */
    GATE_MEMORY_SAMPLES = 65536 /* and can be asked for until this many more are */
};

/* The classifier's weights and tables: immutable, and shared by any number of gates. */
typedef struct GateModel GateModel;

/* The stored form of the weights that this release was built with. */
Span gate_builtin_weights(void);

/* Checks and copies stored weights. */
MUST_CHECK GateModel *gate_model_new(Span weights, Error *error);

/* Takes NULL. */
void gate_model_free(GateModel *model);

typedef struct Gate Gate;

/* The model must outlive it. */
MUST_CHECK Gate *gate_new(const GateModel *model, Error *error);

/* Wipes it. Takes NULL. */
void gate_free(Gate *gate);

/* Takes any number of 8 kHz samples, and never allocates. */
void gate_push(Gate *gate, const int16_t *samples, size_t count);

/* Ends the recording, which makes every answer final. */
void gate_finish(Gate *gate);

/* Starts another recording, at sample 0, with nothing kept from the last. */
void gate_restart(Gate *gate);

/* The samples before this one have their final answers. It is a whole number of blocks. */
size_t gate_settled_samples(const Gate *gate);

/* Whether the block that holds `sample` is speech; false if that is not settled, or forgotten. */
bool gate_is_speech(const Gate *gate, size_t sample);
