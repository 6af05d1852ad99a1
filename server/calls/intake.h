/* A call's samples, between the decoder and the engine. Until the call has a purpose, new samples
 * push out the oldest beyond 30 s. After that nothing is dropped: a full intake takes no more.
 * It belongs to a loop, but another thread may read what intake_peek gave until intake_drop. */
#pragma once

#include "common/audio/decoder.h"
#include "common/base/bytes.h"

enum {
    INTAKE_QUEUED_SAMPLES = AUDIO_RATE_HZ /* its room once the engine is taking them */
};

/* Start it zeroed. */
typedef struct {
    Decoder *decoder;
    int16_t *ring;
    size_t capacity;
    size_t touched; /* how much of the ring has held samples */
    size_t first;
    size_t count;
    uint64_t total; /* samples ever taken */
    bool lossless;
} Intake;

/* For the first recording, or a later one once the intake is flushed. */
MUST_CHECK bool intake_start(Intake *intake, Encoding encoding, uint32_t rate_hz, Error *error);

/* Advances `*bytes` past what it takes. */
void intake_write(Intake *intake, Span *bytes);

/* Takes what the decoder holds back at the end of a recording. False if there was no room. */
bool intake_flush(Intake *intake);

/* The oldest samples that lie side by side. */
const int16_t *intake_peek(const Intake *intake, size_t *count);
void intake_drop(Intake *intake, size_t count);

/* Stops dropping old samples. */
void intake_keep_all(Intake *intake);

void intake_clear(Intake *intake);
