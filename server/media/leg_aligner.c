#include "server/media/leg_aligner.h"

#include <string.h>
#include <sys/param.h>

enum {
    SILENCE = 0xff,
    JITTER_SAMPLES = 80 /* a packet that starts no later than this follows the one before */
};

/* Writes waiting samples, up to the one before `end`. */
static void write_until(LegAligner *legs, int64_t end)
{
    uint8_t pairs[2 * LEG_WAIT_SAMPLES];
    size_t size = 0;
    for (int64_t at = legs->near_end - (int64_t)legs->waiting; at < MIN(end, legs->near_end);
         at++) {
        const bool known = at < legs->far_end && at >= legs->far_end - LEG_FAR_SAMPLES;
        pairs[size++] = legs->near[(uint64_t)at % LEG_WAIT_SAMPLES];
        pairs[size++] = known ? legs->far[(uint64_t)at % LEG_FAR_SAMPLES] : SILENCE;
    }
    legs->waiting -= size / 2;
    if (size)
        legs->write(legs->context, (Span){pairs, size});
    explicit_bzero(pairs, size);
}

void legs_flush(LegAligner *legs)
{
    write_until(legs, legs->near_end);
}

void legs_add_near(LegAligner *legs, int64_t position, Span samples)
{
    if (position > legs->near_end + JITTER_SAMPLES) {
        legs_flush(legs);
        legs->near_end = position;
    }
    while (samples.size) {
        const Span part = span_take(&samples, LEG_WAIT_SAMPLES);
        write_until(legs, legs->near_end + (int64_t)part.size - LEG_WAIT_SAMPLES);
        for (size_t i = 0; i < part.size; i++)
            legs->near[(uint64_t)legs->near_end++ % LEG_WAIT_SAMPLES] = part.bytes[i];
        legs->waiting += part.size;
    }
    write_until(legs, legs->far_end);
}

void legs_add_far(LegAligner *legs, int64_t position, Span samples)
{
    if (position > legs->far_end + JITTER_SAMPLES) {
        legs->far_end = MAX(legs->far_end, position - LEG_FAR_SAMPLES);
        while (legs->far_end < position)
            legs->far[(uint64_t)legs->far_end++ % LEG_FAR_SAMPLES] = SILENCE;
    }
    for (size_t i = 0; i < samples.size; i++)
        legs->far[(uint64_t)legs->far_end++ % LEG_FAR_SAMPLES] = samples.bytes[i];
    write_until(legs, legs->far_end);
}
