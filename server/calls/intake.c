#include "server/calls/intake.h"

#include <string.h>

#include "common/base/memory.h"

enum {
    HELD_SAMPLES = 30 * AUDIO_RATE_HZ
};

/* The ring is not zeroed, and starts again at its front whenever it is empty, so that a call that
 * keeps up occupies one page of it. */
static bool new_ring(Intake *intake, size_t capacity)
{
    int16_t *ring = malloc(capacity * sizeof *ring);
    if (!ring)
        return false;
    memory_wipe_free(intake->ring, intake->touched * sizeof *ring);
    intake->ring = ring;
    intake->capacity = capacity;
    intake->touched = 0;
    return true;
}

bool intake_start(Intake *intake, Encoding encoding, uint32_t rate_hz, Error *error)
{
    Decoder *decoder = decoder_new(encoding, rate_hz, error);
    if (!decoder)
        return false;
    decoder_free(intake->decoder);
    intake->decoder = decoder;
    return intake->ring ||
           new_ring(intake, intake->lossless ? INTAKE_QUEUED_SAMPLES : HELD_SAMPLES) ||
           error_set(error, "out of memory");
}

/* Decodes `bytes`, or flushes if that is NULL. False if it ran out of room. */
static bool fill(Intake *intake, Span *bytes)
{
    while (intake->decoder) {
        const size_t end = (intake->first + intake->count) % intake->capacity;
        const size_t room =
            MIN(intake->capacity - end, intake->capacity - (intake->lossless ? intake->count : 0));
        if (room == 0)
            return false;
        int16_t *samples = intake->ring + end;
        const size_t made =
            bytes ? decoder_read(intake->decoder, &bytes->bytes, &bytes->size, samples, room)
                  : decoder_flush(intake->decoder, samples, room);
        if (made == 0)
            break;
        intake->touched = MAX(intake->touched, end + made);
        intake->total += made;
        intake->count += made;
        if (intake->count > intake->capacity) {
            intake->first = (end + made) % intake->capacity;
            intake->count = intake->capacity;
        }
    }
    return true;
}

void intake_write(Intake *intake, Span *bytes)
{
    fill(intake, bytes);
}

bool intake_flush(Intake *intake)
{
    return fill(intake, NULL);
}

const int16_t *intake_peek(const Intake *intake, size_t *count)
{
    *count = MIN(MIN(intake->count, intake->capacity - intake->first), INTAKE_QUEUED_SAMPLES);
    return intake->ring + intake->first;
}

void intake_drop(Intake *intake, size_t count)
{
    intake->count -= count;
    intake->first = intake->count ? (intake->first + count) % intake->capacity : 0;
    if (intake->count == 0 && intake->capacity > INTAKE_QUEUED_SAMPLES)
        new_ring(intake, INTAKE_QUEUED_SAMPLES); /* failing that, the large one serves */
}

void intake_keep_all(Intake *intake)
{
    intake->lossless = true;
    intake_drop(intake, 0);
}

void intake_clear(Intake *intake)
{
    decoder_free(intake->decoder);
    memory_wipe_free(intake->ring, intake->touched * sizeof *intake->ring);
    *intake = (Intake){0};
}
