#include "models/evidence/replay/marks.h"

#include "common/base/memory.h"
#include "models/speech/gate/track.h"

#define FIRM_DECAY 0.85F /* a block */
#define FIRM_CAP 1.5F    /* of the mean change, or loud music would mask the speech after it */

enum {
    FIRST_BIN = 10,
    SPAN_FRAMES = 4, /* averaged, so that a shift of half a hop changes little */
    HALF_BITS = MARK_BITS / 2
};

typedef uint32_t Words __attribute__((vector_size(4 * WIDTH)));

INLINE Floats loudness(const Track *power, size_t lane, size_t delay)
{
    Floats sum = splat(0);
    UNROLL
    for (size_t i = 0; i < SPAN_FRAMES; i++)
        sum += track_load(power, lane, delay + i);
    return square_root(square_root(sum));
}

/* Returns their mean size. */
static float find_changes(const Track *power, Lanes *changes)
{
    Floats total = splat(0);
    for (size_t lane = 0; lane < LANES; lane += WIDTH) {
        Floats rises[MARK_BINS];
        for (size_t bin = 0; bin < MARK_BINS; bin++)
            rises[bin] = loudness(power + bin, lane, 0) - loudness(power + bin, lane, SPAN_FRAMES);
        for (size_t bit = 0; bit < MARK_BITS; bit++) {
            const Floats change = 2 * rises[bit + 1] - rises[bit] - rises[bit + 2];
            store(changes[bit].lane + lane, change);
            total += maximum(change, -change);
        }
    }
    return lane_sum(total) / (MARK_BITS * LANES);
}

static void pack(const Lanes *changes, float firm_change, size_t lane, Mark *marks)
{
    Words bits[2] = {0};
    Words firm[2] = {0};
    for (size_t half = 0; half < 2; half++) {
        for (size_t bit = 0; bit < HALF_BITS; bit++) {
            const Floats change = load(changes[half * HALF_BITS + bit].lane + lane);
            bits[half] = 2 * bits[half] - (Words)(change > 0);
            firm[half] = 2 * firm[half] - (Words)(maximum(change, -change) > firm_change);
        }
    }
    for (size_t i = 0; i < WIDTH; i++)
        marks[lane + i] = (Mark){(uint64_t)bits[0][i] << HALF_BITS | bits[1][i],
                                 (uint64_t)firm[0][i] << HALF_BITS | firm[1][i]};
}

static void mark(MarkHistory *history, const Block *block, Mark marks[LANES])
{
    Track power[MARK_BINS];
    Lanes changes[MARK_BITS];
    tracks_join(history->power, block->power + FIRST_BIN, MARK_BINS, power);
    const float mean = find_changes(power, changes);
    history->firm_change = MAX(mean, MIN(FIRM_DECAY * history->firm_change, FIRM_CAP * mean));
    for (size_t lane = 0; lane < LANES; lane += WIDTH)
        pack(changes, history->firm_change, lane, marks);
}

const MarkKernels ISA_TABLE(mark_kernels) = {.mark = mark};
