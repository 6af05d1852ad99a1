#include "server/media/leg_aligner.h"

#include <string.h>
#include <sys/param.h>

enum {
    SILENCE = 0xff,
    JITTER_SAMPLES = 80 /* a packet that starts no later than this follows the one before */
};

static void put(uint8_t *ring, size_t ring_size, int64_t *end, Span samples)
{
    while (samples.size) {
        const size_t at = (uint64_t)*end % ring_size;
        const Span part = span_take(&samples, ring_size - at);
        memcpy(ring + at, part.bytes, part.size);
        *end += (int64_t)part.size;
    }
}

/* Writes waiting samples, up to the one before `end`. */
static void write_until(LegAligner *legs, int64_t end)
{
    uint8_t pairs[LEG_WAIT_SAMPLES][2];
    const int64_t first = legs->near_end - (int64_t)legs->waiting, far_end = legs->far_end;
    const size_t count = (size_t)MAX(MIN(end, legs->near_end) - first, 0);
    for (size_t i = 0; i < count; i++) {
        const uint64_t at = (uint64_t)first + i;
        const bool known = (uint64_t)far_end - 1 - at < LEG_FAR_SAMPLES;
        pairs[i][0] = legs->near[at % LEG_WAIT_SAMPLES];
        pairs[i][1] = known ? legs->far[at % LEG_FAR_SAMPLES] : SILENCE;
    }
    legs->waiting -= count;
    if (count)
        legs->write(legs->context, (Span){(uint8_t *)pairs, count * sizeof *pairs});
    explicit_bzero(pairs, count * sizeof *pairs);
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
        put(legs->near, sizeof legs->near, &legs->near_end, part);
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
    put(legs->far, sizeof legs->far, &legs->far_end, samples);
    write_until(legs, legs->far_end);
}
