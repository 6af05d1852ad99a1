#include "common/audio/format.h"

#include <stdbool.h>
#include <stdlib.h>

#include "common/base/memory.h"

enum {
    COUNT = FORMAT_SAMPLES,
    NIBBLES = 16,
    SIGN = 0x80,
    MAGNITUDE = 0x7F,
    ULAW_MASK = 0x7F, /* what each law inverts of a sign and magnitude */
    ALAW_MASK = 0x55,
};

typedef struct {
    int lowest;
    int highest;
    int roughness; /* the sum of the steps between samples */
    int swapped_roughness;
    int step_bits; /* all the steps, ORed */
} Summary;

static Summary summarise(const int16_t *samples)
{
    Summary seen = {.lowest = samples[0], .highest = samples[0]};
    int16_t swapped[COUNT];
    for (size_t i = 0; i < COUNT; i++)
        swapped[i] = (int16_t)((uint16_t)samples[i] << 8 | (uint16_t)samples[i] >> 8);
    for (size_t i = 1; i < COUNT; i++) {
        seen.lowest = MIN(seen.lowest, samples[i]);
        seen.highest = MAX(seen.highest, samples[i]);
        seen.roughness += abs(samples[i] - samples[i - 1]);
        seen.swapped_roughness += abs(swapped[i] - swapped[i - 1]);
        seen.step_bits |= samples[i] - samples[i - 1];
    }
    return seen;
}

/* Whether the samples fill the range, and are as far apart as random ones: a third of it. */
static bool is_random(const int16_t *samples, Summary seen)
{
    int second_roughness = 0;
    for (size_t i = 2; i < COUNT; i++)
        second_roughness += abs(samples[i] - samples[i - 2]);
    return seen.highest - seen.lowest > 63000 &&
           MIN(seen.roughness, second_roughness) > 18000 * COUNT &&
           MAX(seen.roughness, second_roughness) < 26000 * COUNT;
}

/* G.711, text and compressed data taken for 16-bit samples: both bytes of a sample then come from
 * one distribution, whereas the low byte of loud audio is spread evenly, unlike its high byte. Both
 * are even in compressed data, which differs from loud noise by being random but unclipped. */
static bool bytes_are_alike(const int16_t *samples, Summary seen)
{
    int low[NIBBLES] = {0};
    int high[NIBBLES] = {0};
    int jumps = 0;
    int clipped = 0;
    for (size_t i = 1; i < COUNT; i++) {
        const int jump = abs(samples[i] - samples[i - 1]) > 512;
        low[(uint16_t)samples[i] >> 4 & 15] += jump;
        high[(uint16_t)samples[i] >> 12] += jump;
        jumps += jump;
        clipped += samples[i] <= -INT16_MAX;
    }
    int difference = 0;
    bool even = true;
    for (size_t i = 0; i < NIBBLES; i++) {
        difference += abs(low[i] - high[i]);
        even &= low[i] > 0;
    }
    return 2 * jumps > COUNT && 9 * difference < 4 * jumps && clipped < 2 &&
           (!even || is_random(samples, seen));
}

/* Quiet audio of one byte a sample: but for its top bit, each byte is close to the next. */
static bool bytes_are_close(const int16_t *samples)
{
    int loud = 0;
    int distance = 0;
    for (size_t i = 0; i < COUNT; i++) {
        const int gap = (samples[i] - (samples[i] >> 8)) & MAGNITUDE;
        const int counts = abs(samples[i]) >= 512;
        loud += counts;
        distance += counts * MIN(gap, SIGN - gap);
    }
    return loud >= COUNT / 4 && distance < 12 * loud;
}

static bool bytes_are_ascii(const int16_t *samples)
{
    int bits = 0;
    for (size_t i = 0; i < COUNT; i++)
        bits |= samples[i];
    return !(bits & (SIGN << 8 | SIGN));
}

/* The low bytes of a square wave, or of clipped audio, can happen to fit any pattern. */
static bool is_flat(const int16_t *samples, Summary seen)
{
    int extremes = 0;
    for (size_t i = 0; i < COUNT; i++)
        extremes += samples[i] == seen.lowest || samples[i] == seen.highest;
    return extremes >= COUNT / 4;
}

static bool words_are_wrong(const int16_t *samples, Summary seen)
{
    const bool wide = seen.highest - seen.lowest > 1024;
    return ((2 * seen.swapped_roughness < seen.roughness ||
             (wide && (bytes_are_close(samples) || bytes_are_ascii(samples)))) &&
            !is_flat(samples, seen)) ||
           (seen.roughness > 1024 * COUNT && bytes_are_alike(samples, seen));
}

/* The upper half of a float is zero, or has an exponent that audio could have. */
static bool is_floats(const int16_t *samples)
{
    int upper[2] = {0};
    int zeros[2] = {0};
    for (size_t i = 0; i < COUNT; i += 2)
        for (size_t parity = 0; parity < 2; parity++) {
            const int size = samples[i + parity] & INT16_MAX;
            upper[parity] += size >= 0x3000 && size < 0x4800;
            zeros[parity] += size == 0;
        }
    const size_t half = upper[1] > upper[0];
    return upper[half] + zeros[half] == COUNT / 2 && upper[half] > 2 * upper[!half] + 16;
}

/* These give the 7-bit magnitude that decodes to `size`, or -1 if none does. */
static int ulaw_magnitude(int size)
{
    const int biased = size + 132;
    const int segment = 24 - __builtin_clz((unsigned)biased);
    if (segment > 7 || __builtin_ctz((unsigned)biased) != segment + 2)
        return -1;
    return segment << 4 | (biased >> (segment + 3) & 15);
}

static int alaw_magnitude(int size)
{
    const int segment = 24 - __builtin_clz((unsigned)size | 128);
    const int shift = MAX(segment, 1) + 3;
    if (size == 0 || __builtin_ctz((unsigned)size) != shift - 1)
        return -1;
    return segment << 4 | (size >> shift & 15);
}

/* The sign and magnitude of each sample, if all of them are values of the law. */
static bool recover_codes(const int16_t *samples, int (*magnitude_of)(int), uint8_t *codes)
{
    for (size_t i = 0; i < COUNT; i++) {
        const int magnitude = magnitude_of(abs(samples[i]));
        if (magnitude < 0)
            return false;
        codes[i] = (uint8_t)(magnitude | (samples[i] >= 0 ? SIGN : 0));
    }
    return true;
}

static int magnitude_roughness(const uint8_t *codes, uint8_t invert)
{
    int sum = 0;
    for (size_t i = 1; i < COUNT; i++)
        sum += abs(((codes[i] ^ invert) & MAGNITUDE) - ((codes[i - 1] ^ invert) & MAGNITUDE));
    return sum;
}

static int variety(const uint8_t *codes)
{
    uint8_t seen[UINT8_MAX + 1] = {0};
    int count = 0;
    for (size_t i = 0; i < COUNT; i++)
        seen[codes[i]] = 1;
    for (size_t i = 0; i < COUNT_OF(seen); i++)
        count += seen[i];
    return count;
}

/* In 16-bit audio and in floats, the highest byte moves far less than the others. */
static bool alternates(const uint8_t *codes, uint8_t mask)
{
    int roughness[4] = {0};
    for (size_t i = 4; i < COUNT; i += 4)
        for (size_t k = 0; k < 4; k++)
            roughness[k] += abs((int8_t)(codes[i + k] ^ mask) - (int8_t)(codes[i + k - 4] ^ mask));
    return 3 * MIN(MIN(roughness[0], roughness[1]), MIN(roughness[2], roughness[3])) + COUNT / 4 <
           MAX(MAX(roughness[0], roughness[1]), MAX(roughness[2], roughness[3]));
}

/* The sum of the steps in rank, where positive codes invert `up` and negative ones `down`. Decoding
 * loses the sign of a zero; it is taken as negative, which unsigned bytes often give. */
static int rank_roughness(const uint8_t *codes, uint8_t up, uint8_t down)
{
    uint8_t ranks[COUNT];
    for (size_t i = 0; i < COUNT; i++)
        ranks[i] = codes[i] == SIGN ? down : codes[i] ^ (codes[i] & SIGN ? up : down);
    int sum = 0;
    for (size_t i = 1; i < COUNT; i++)
        sum += abs(ranks[i] - ranks[i - 1]);
    return sum;
}

/* Quiet audio in the other law, or in unsigned bytes, leaps at each change of sign. */
static bool leaps(const uint8_t *codes, uint8_t mask)
{
    const uint8_t other = ULAW_MASK ^ ALAW_MASK;
    return 3 * MIN(rank_roughness(codes, other, other ^ MAGNITUDE),
                   rank_roughness(codes, mask, mask)) <
           rank_roughness(codes, 0, MAGNITUDE);
}

/* ASCII has no top bit. Nor has audio with a large DC offset, but that cannot be so rough. */
static bool is_text(const uint8_t *codes, uint8_t mask)
{
    int bits = 0;
    for (size_t i = 0; i < COUNT; i++)
        bits |= codes[i];
    return !(bits & SIGN) && magnitude_roughness(codes, mask) > 17 * COUNT;
}

/* The two laws differ by a few inverted bits of the magnitude. Inverting them could also smooth
 * clipped audio, by moving its one common magnitude in among the rest. */
static bool is_other_law(const uint8_t *codes, int roughness)
{
    if (10 * magnitude_roughness(codes, ULAW_MASK ^ ALAW_MASK) >= 8 * roughness)
        return false;
    int counts[MAGNITUDE + 1] = {0};
    for (size_t i = 0; i < COUNT; i++)
        if (++counts[codes[i] & MAGNITUDE] > COUNT / 8)
            return false;
    return true;
}

/* A tone can be as rough as data, but only by repeating a few values. The mean step in magnitude is
 * at most 28 for noise and tones, and 43 for random bytes. */
static bool codes_are_wrong(const uint8_t *codes, uint8_t mask)
{
    const int roughness = magnitude_roughness(codes, 0);
    return leaps(codes, mask) || (alternates(codes, mask) && variety(codes) >= 5) ||
           ((is_other_law(codes, roughness) || roughness > 36 * COUNT || is_text(codes, mask)) &&
            variety(codes) >= 16);
}

/* A sine can beat against the sampling rate in ways that look like data. Each of its steps is in
 * proportion to the sum of the steps on either side. */
static bool is_sine(const int16_t *samples)
{
    float steps = 0;
    float sides = 0;
    float products = 0;
    for (size_t i = 3; i < COUNT; i++) {
        const float step = (float)(samples[i - 1] - samples[i - 2]);
        const float side = (float)(samples[i] - samples[i - 3]) - step;
        steps += step * step;
        sides += side * side;
        products += step * side;
    }
    return sides - products * products / (steps + 1) < 0.05F * steps;
}

Format format_judge(const int16_t samples[FORMAT_SAMPLES])
{
    const Summary seen = summarise(samples);
    if (seen.highest - seen.lowest <= 16)
        return FORMAT_SILENT;
    uint8_t codes[COUNT];
    bool wrong = false;
    if (seen.roughness > 1024 * COUNT && is_floats(samples))
        wrong = true;
    else if (seen.step_bits & 3) /* never so in G.711 or 8-bit audio */
        wrong = words_are_wrong(samples, seen);
    else if (recover_codes(samples, alaw_magnitude, codes))
        wrong = codes_are_wrong(codes, ALAW_MASK);
    else if (recover_codes(samples, ulaw_magnitude, codes))
        wrong = codes_are_wrong(codes, ULAW_MASK);
    return wrong && !is_sine(samples) ? FORMAT_WRONG : FORMAT_PLAUSIBLE;
}

void format_vote(FormatVotes *votes, Format format)
{
    votes->sounding += format != FORMAT_SILENT;
    votes->wrong += format == FORMAT_WRONG;
}

bool format_is_wrong(FormatVotes votes)
{
    return votes.wrong >= 3 && 4 * votes.wrong > votes.sounding;
}
