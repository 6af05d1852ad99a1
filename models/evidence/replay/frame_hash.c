#include "models/evidence/replay/frame_hash.h"

#include "common/base/memory.h"
#include "models/speech/gate/delay_line.h"

#define RELIABLE_DECAY 0.85F /* per block */
#define RELIABLE_CAP 1.5F    /* of the mean change, or loud music would mask the speech after it */

enum {
    SPAN_FRAMES = 4, /* averaged, so that a shift of half a hop changes little */
    HALF_BITS = HASH_BITS / 2
};

typedef uint32_t Words __attribute__((vector_size(4 * WIDTH)));

INLINE Floats loudness(const DelayLine *power, size_t lane, size_t delay)
{
    Floats sum = splat(0);
    UNROLL
    for (size_t i = 0; i < SPAN_FRAMES; i++)
        sum += delayed(power, lane, delay + i);
    return square_root(square_root(sum));
}

/* Differences over time, then twice over frequency. Returns the mean magnitude. */
static float find_changes(const DelayLine *power, Lanes *changes)
{
    Floats total = splat(0);
    for (size_t lane = 0; lane < LANES; lane += WIDTH) {
        Floats rises[HASH_BINS];
        for (size_t bin = 0; bin < HASH_BINS; bin++)
            rises[bin] = loudness(power + bin, lane, 0) - loudness(power + bin, lane, SPAN_FRAMES);
        for (size_t bit = 0; bit < HASH_BITS; bit++) {
            const Floats change = 2 * rises[bit + 1] - rises[bit] - rises[bit + 2];
            store(changes[bit].lane + lane, change);
            total += maximum(change, -change);
        }
    }
    return lane_sum(total) / (HASH_BITS * LANES);
}

static void pack(const Lanes *changes, float least_reliable, size_t lane, FrameHash *hashes)
{
    Words bits[2] = {0};
    Words reliable[2] = {0};
    for (size_t half = 0; half < 2; half++) {
        for (size_t bit = 0; bit < HALF_BITS; bit++) {
            const Floats change = load(changes[half * HALF_BITS + bit].lane + lane);
            bits[half] = 2 * bits[half] - (Words)(change > 0);
            reliable[half] =
                2 * reliable[half] - (Words)(maximum(change, -change) > least_reliable);
        }
    }
    for (size_t i = 0; i < WIDTH; i++)
        hashes[lane + i] = (FrameHash){(uint64_t)bits[0][i] << HALF_BITS | bits[1][i],
                                       (uint64_t)reliable[0][i] << HALF_BITS | reliable[1][i]};
}

static void hash(HashHistory *history, const Lanes *spectra, FrameHash hashes[LANES])
{
    DelayLine power[HASH_BINS];
    Lanes changes[HASH_BITS];
    delay_lines_advance(history->power, spectra + HASH_FIRST_BIN, HASH_BINS, power);
    const float mean = find_changes(power, changes);
    history->least_reliable =
        MAX(mean, MIN(RELIABLE_DECAY * history->least_reliable, RELIABLE_CAP * mean));
    for (size_t lane = 0; lane < LANES; lane += WIDTH)
        pack(changes, history->least_reliable, lane, hashes);
}

const HashKernels ISA_TABLE(hash_kernels) = {.hash = hash};
