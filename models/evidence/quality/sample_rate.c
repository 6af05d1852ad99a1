#include "models/evidence/quality/sample_rate.h"

#include <math.h>
#include <string.h>

#include "common/audio/sample.h"
#include "common/base/memory.h"

enum {
    LEAST_BLOCKS = 8,
    JUDGED_BLOCKS = 28,
    PART_SAMPLES = GATE_BLOCK_SAMPLES / 2,
    HALF_TAPS = 4,
    MARGIN_SAMPLES = 2 * HALF_TAPS
};
static const float SILENT_ENERGY = BLOCK_FULL_SCALE_ENERGY * 1e-6F;

/* The gate's mean log odds of speech. */
static const float SURELY_RIGHT = 8;   /* no other speed is tried above this */
static const float SURELY_NOT = -7.5F; /* nor below this: music and noise */
static const float SPEECH_LIKE = 4;    /* the right speed reaches this */
static const float CLEARLY_BETTER = 2;

/* The odd taps of a half-band filter, from its middle. The middle tap is 1, and the rest are 0. */
static const float TAPS[HALF_TAPS] = {0.6165F, -0.1585F, 0.0545F, -0.0125F};

/* The mean of a gate's log odds, with each block weighted by its amplitude. */
typedef struct {
    float amplitudes[BLOCK_LOOK_AHEAD + 1];
    float weighted, total;
} MeanOdds;

struct RateCheck {
    BlockListener listener, trial_listener;
    Gate *trial_gate;
    MeanOdds declared, trial;
    bool settled; /* for this recording */
    bool wrong;
    size_t count;
    size_t touched;
    int16_t *padded; /* the samples of the blocks that are not silent, between margins of zeros */
};

static float energy_of(const Block *block)
{
    float sum = 0;
    for (size_t f = 0; f < LANES; f++)
        sum += block->energy.lane[f] / LANES;
    return sum;
}

static void add_odds(void *context, const Block *block)
{
    MeanOdds *odds = context;
    const size_t slots = COUNT_OF(odds->amplitudes);
    odds->amplitudes[block->index % slots] = sqrtf(energy_of(block));
    const float weight = odds->amplitudes[(block->index + 1) % slots]; /* of the settled block */
    odds->weighted += weight * block->settled_odds;
    odds->total += weight;
}

static float mean_of(MeanOdds odds)
{
    return odds.weighted / (odds.total + 1);
}

/* Both give the PART_SAMPLES of the audio at another speed that start from `from`. */
static void halve_speed(const int16_t *from, int16_t *restrict part)
{
    for (ptrdiff_t i = 0; i < PART_SAMPLES / 2; i++) {
        float sum = 0;
        for (ptrdiff_t t = 0; t < HALF_TAPS; t++)
            sum += TAPS[t] * (float)(from[i - t] + from[i + t + 1]);
        part[2 * i] = from[i];
        part[2 * i + 1] = sample_round(sum);
    }
}

static void double_speed(const int16_t *from, int16_t *restrict part)
{
    for (ptrdiff_t i = 0; i < PART_SAMPLES; i++) {
        float sum = from[2 * i];
        for (ptrdiff_t t = 0; t < HALF_TAPS; t++)
            sum += TAPS[t] * (float)(from[2 * (i - t) - 1] + from[2 * (i + t) + 1]);
        part[i] = sample_round(sum / 2);
    }
}

static float odds_at_speed(RateCheck *check, bool slower)
{
    int16_t *samples = check->padded + MARGIN_SAMPLES, part[PART_SAMPLES];
    memset(samples + check->count, 0, MARGIN_SAMPLES * sizeof *samples);
    gate_restart(check->trial_gate);
    check->trial = (MeanOdds){0};
    for (size_t at = 0; at < check->count; at += slower ? PART_SAMPLES / 2 : 2 * PART_SAMPLES) {
        (slower ? halve_speed : double_speed)(samples + at, part);
        gate_push(check->trial_gate, part, PART_SAMPLES);
    }
    gate_finish(check->trial_gate);
    return mean_of(check->trial);
}

/* It stays unsettled if the sound is speech at no speed. */
static void judge(RateCheck *check)
{
    const float declared = mean_of(check->declared);
    if (check->settled || check->count < LEAST_BLOCKS * (size_t)GATE_BLOCK_SAMPLES ||
        declared < SURELY_NOT)
        return;
    const float changed = declared > SURELY_RIGHT
                              ? -INFINITY
                              : fmaxf(odds_at_speed(check, false), odds_at_speed(check, true));
    check->settled = MAX(declared, changed) > SPEECH_LIKE;
    check->wrong |= check->settled && changed > declared + CLEARLY_BETTER;
}

static void on_block(void *context, const Block *block)
{
    RateCheck *check = context;
    if (block->index == 0 || check->count == JUDGED_BLOCKS * (size_t)GATE_BLOCK_SAMPLES) {
        judge(check);
        check->settled &= block->index > 0;
        check->declared = (MeanOdds){0};
        check->count = 0;
    }
    if (check->settled)
        return;
    add_odds(&check->declared, block);
    if (energy_of(block) < SILENT_ENERGY)
        return;
    memcpy(check->padded + MARGIN_SAMPLES + check->count, block->samples,
           GATE_BLOCK_SAMPLES * sizeof(int16_t));
    check->count += GATE_BLOCK_SAMPLES;
    check->touched = MAX(check->touched, check->count);
}

RateCheck *rate_check_new(const GateModel *model, Error *error)
{
    RateCheck *check = memory_new(1, sizeof *check, error);
    if (!check)
        return NULL;
    check->listener = (BlockListener){.on_block = on_block, .context = check};
    check->trial_listener = (BlockListener){.on_block = add_odds, .context = &check->trial};
    check->padded =
        malloc(sizeof(int16_t[JUDGED_BLOCKS * GATE_BLOCK_SAMPLES + 2 * MARGIN_SAMPLES]));
    if (!check->padded)
        error_format(error, "out of memory");
    else if ((check->trial_gate = gate_new(model, error))) {
        memset(check->padded, 0, MARGIN_SAMPLES * sizeof(int16_t));
        gate_listen(check->trial_gate, &check->trial_listener);
        return check;
    }
    rate_check_free(check);
    return NULL;
}

void rate_check_free(RateCheck *check)
{
    if (!check)
        return;
    gate_free(check->trial_gate);
    memory_wipe_free(check->padded, (MARGIN_SAMPLES + check->touched) * sizeof(int16_t));
    free(check);
}

BlockListener *rate_check_listener(RateCheck *check)
{
    return &check->listener;
}

bool rate_check_is_wrong(RateCheck *check)
{
    judge(check);
    return check->wrong;
}
