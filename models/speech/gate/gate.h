/* The speech gate, a neural voice activity detector: tells speech from silence, noise, tones and
 * music, a quarter of a second at a time. It lets the short pauses within speech through. Its
 * answers do not depend on the audio's chunking, level or DC offset. */
#pragma once

#include "models/speech/gate/gate_model.h"

enum {
    GATE_DELAY_SAMPLES = 6272,  /* a sample's answer is final once this many more are in */
    GATE_MEMORY_SAMPLES = 65536 /* and can be asked for until this many more are */
};

typedef struct Gate Gate;

/* The model must outlive it. */
MUST_CHECK Gate *gate_new(const GateModel *model, Error *error);

/* Wipes it. Takes NULL. */
void gate_free(Gate *gate);

/* Takes any number of 8 kHz samples, and never allocates. */
void gate_push(Gate *gate, const int16_t *samples, size_t count);

/* The samples that complete the next block. */
size_t gate_wanted_samples(const Gate *gate);

/* Ends the recording, which makes every answer final. */
void gate_finish(Gate *gate);

/* Starts another recording, at sample 0, with nothing kept from the last. */
void gate_restart(Gate *gate);

/* The samples before this one have their final answers. It is a whole number of blocks. */
size_t gate_settled_samples(const Gate *gate);

/* Whether the block that holds `sample` is speech; false if that is not settled, or forgotten. */
bool gate_is_speech(const Gate *gate, size_t sample);

/* A link in a gate's list. Its owner keeps it in place for as long as the gate takes samples. */
typedef struct BlockListener {
    void (*on_block)(void *context, const Block *block);
    void *context;
    struct BlockListener *next;
} BlockListener;

/* Calls `listener` with each block from now on. */
void gate_listen(Gate *gate, BlockListener *listener);

/* The BLOCK_BINS powers that the gate would find in BLOCK_SPAN_SAMPLES samples. */
void gate_transform(const GateModel *model, const int16_t *samples, Lanes *power);
