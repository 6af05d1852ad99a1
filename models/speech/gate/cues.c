#include "models/speech/gate/cues.h"

#include "common/base/memory.h"
#include "models/speech/gate/delay_line.h"

enum {
    BANDS = 16,
    REGIONS = 4,
    DELAYS = 4,
    SPACINGS = 7,
    REGION_CUES = DELAYS + 2,
    RIPPLE_FIRST_BIN = 3,
    RIPPLE_REACH = 3, /* bins on each side that make the envelope */
    SPACING_BINS = 48,
};

_Static_assert(BANDS + 1 + REGIONS * REGION_CUES + SPACINGS == BLOCK_CUES, "every cue is set");

static const uint8_t band_edges[BANDS + 1] = {3,  7,  11, 15, 19, 24, 29,  35, 41,
                                              48, 56, 65, 75, 86, 97, 109, 124};
static const uint8_t region_edges[REGIONS + 1] = {1, 19, 39, 67, RIPPLE_BINS - 1};
static const uint8_t delays[DELAYS] = {1, 2, 5, 12};
static const uint8_t spacings[SPACINGS] = {2, 3, 4, 5, 7, 9, 12};

#define PEAK_DECAY 0.95F   /* per frame: 14 dB a second */
#define BAND_FLOOR 3e-6F   /* of the peak; it hides rounding noise, which would depend on level */
#define LEAST_PEAK 1e-2F   /* far below one step of a sample */
#define RIPPLE_FLOOR 6e-3F /* of the peak's amplitude */

static void sum_bands(Block *block)
{
    for (size_t lane = 0; lane < LANES; lane += WIDTH) {
        Floats energy = splat(0);
        for (size_t band = 0; band < BANDS; band++) {
            Floats sum = splat(0);
            for (size_t bin = band_edges[band]; bin < band_edges[band + 1]; bin++)
                sum += load(block->power[bin].lane + lane);
            store(block->cues[band].lane + lane, sum);
            if (band > 0 && band < BANDS - 1)
                energy += sum;
        }
        store(block->energy.lane + lane, energy);
    }
}

/* A peak follower, with instant attack and exponential decay: the reference level of the cues. */
static void follow_peak(float *peak, const Lanes *energy, Lanes *peaks, Lanes *rises)
{
    for (size_t frame = 0; frame < LANES; frame++) {
        const float sunk = *peak * PEAK_DECAY + LEAST_PEAK;
        *peak = MAX(sunk, energy->lane[frame]);
        peaks->lane[frame] = *peak;
        rises->lane[frame] = sunk / *peak;
    }
}

/* The spectrum with its envelope divided out, which leaves the harmonics. */
static void find_ripple(const Lanes *power, const Lanes *peaks, Lanes *ripple)
{
    for (size_t lane = 0; lane < LANES; lane += WIDTH) {
        const Floats floor = RIPPLE_FLOOR * square_root(load(peaks->lane + lane));
        Floats amplitude[RIPPLE_BINS + 2 * RIPPLE_REACH];
        for (size_t i = 0; i < COUNT_OF(amplitude); i++)
            amplitude[i] =
                square_root(load(power[RIPPLE_FIRST_BIN - RIPPLE_REACH + i].lane + lane));
        for (size_t i = 0; i < RIPPLE_BINS; i++) {
            const Floats *a = amplitude + i;
            const Floats sum = (a[0] + a[1]) + (a[2] + a[3]) + (a[4] + a[5]) + a[6];
            store(ripple[i].lane + lane, (7 * a[RIPPLE_REACH] - sum) / (sum + floor));
        }
    }
}

/* For a range of bins: the ripple's RMS, its movement in frequency, and its correlation with
 * earlier frames. */
static void describe_region(const DelayLine *ripple, size_t bins, size_t lane, Lanes *cues)
{
    Floats depth = splat(0);
    Floats glide = splat(0);
    Floats held[DELAYS] = {0};
    for (const DelayLine *bin = ripple; bin < ripple + bins; bin++) {
        const Floats now = delayed(bin, lane, 0);
        depth += now * now;
        glide += now * (delayed(bin - 1, lane, 2) - delayed(bin + 1, lane, 2));
        UNROLL
        for (size_t d = 0; d < DELAYS; d++)
            held[d] += now * delayed(bin, lane, delays[d]);
    }
    const Floats scale = 1 / (depth + 0.1F * (float)bins);
    store(cues[0].lane + lane, square_root(depth / (float)bins));
    store(cues[1].lane + lane, glide * scale);
    for (size_t d = 0; d < DELAYS; d++)
        store(cues[2 + d].lane + lane, held[d] * scale);
}

/* The ripple's autocorrelation over frequency, which peaks at the spacing of the harmonics. */
static void describe_spacing(const Lanes *ripple, size_t lane, Lanes *cues)
{
    Floats depth = splat(0.1F * SPACING_BINS);
    Floats repeats[SPACINGS] = {0};
    for (size_t bin = 0; bin < SPACING_BINS; bin++) {
        const Floats here = load(ripple[bin].lane + lane);
        depth += here * here;
        UNROLL
        for (size_t s = 0; s < SPACINGS; s++)
            repeats[s] += here * load(ripple[bin + spacings[s]].lane + lane);
    }
    for (size_t s = 0; s < SPACINGS; s++)
        store(cues[s].lane + lane, repeats[s] / depth);
}

static void describe(CueHistory *history, Block *block)
{
    Lanes peaks;
    Lanes ripple[RIPPLE_BINS];
    DelayLine lines[RIPPLE_BINS];
    sum_bands(block);
    follow_peak(&history->peak, &block->energy, &peaks, &block->cues[BANDS]);
    find_ripple(block->power, &peaks, ripple);
    delay_lines_advance(history->ripple, ripple, RIPPLE_BINS, lines);
    for (size_t lane = 0; lane < LANES; lane += WIDTH) {
        const Floats scale = 1 / load(peaks.lane + lane);
        for (size_t band = 0; band < BANDS; band++) {
            float *cue = block->cues[band].lane + lane;
            store(cue, logarithm(minimum(load(cue) * scale, splat(10)) + BAND_FLOOR));
        }
        Lanes *cues = block->cues + BANDS + 1;
        for (size_t r = 0; r < REGIONS; r++, cues += REGION_CUES)
            describe_region(lines + region_edges[r],
                            (size_t)(region_edges[r + 1] - region_edges[r]), lane, cues);
        describe_spacing(ripple, lane, cues);
    }
}

const CueKernels ISA_TABLE(cue_kernels) = {.describe = describe};
