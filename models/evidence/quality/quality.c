#include "models/evidence/quality/quality.h"

#include <math.h>

#include "common/audio/format.h"
#include "common/base/memory.h"
#include "models/speech/gate/block.h"

#define MOST_CLIPPED_SHARE 0.1
#define LEAST_RANGE_DB 13.0
#define LEAST_CONTRAST_DB 8.5
#define RANGE_CAP_DB 30.0 /* so that a few digital silences cannot make up for noise */

enum {
    RECENT_BLOCKS = 2 * BLOCK_LOOK_AHEAD + 1, /* the block being settled is the middle one */
    LEAST_SPEECH_BLOCKS = 4,                  /* to judge clipping and noise by */
    AMPLE_SPEECH_BLOCKS = 12,                 /* to judge the format by speech alone */
    CONTRAST_SPEECH_BLOCKS = 50, /* fewer than an enrollment has; it varies with the words */
    CLIPPING_SAMPLES = 512,
    BAND_FIRST_BIN = 11, /* 340 to 3340 Hz */
    BAND_END_BIN = 107,
};

typedef struct {
    Format format;
    int swing; /* from the lowest sample to the highest */
    float clipped_share;
    float quietest; /* frame energies */
    float loudest;
    float contrast_db; /* of the loudest frame */
} Measures;

struct Quality {
    BlockListener listener;
    Measures recent[RECENT_BLOCKS];
    FormatVotes all; /* of the current recording, as is `speech` */
    FormatVotes speech;
    bool earlier_wrong;
    size_t speech_blocks;  /* that are not silent */
    double clipped_shares; /* these three are sums over them */
    double ranges_db;
    double contrasts_db;
};

/* The share of samples at the stretch's own extremes, since clipped audio may since have been
 * turned down or smeared by a codec. */
static void measure_clipping(const int16_t *samples, Measures *measures)
{
    int16_t lowest = INT16_MAX;
    int16_t highest = INT16_MIN;
    for (size_t i = 0; i < CLIPPING_SAMPLES; i++) {
        lowest = MIN(lowest, samples[i]);
        highest = MAX(highest, samples[i]);
    }
    measures->swing = highest - lowest;
    const int margin = measures->swing / 32;
    const int16_t low = (int16_t)(lowest + margin);
    const int16_t high = (int16_t)(highest - margin);
    int16_t count = 0;
    for (size_t i = 0; i < CLIPPING_SAMPLES; i++)
        count = (int16_t)(count + (samples[i] < low) + (samples[i] > high));
    measures->clipped_share = (float)count / CLIPPING_SAMPLES;
}

/* Inverse spectral flatness: the arithmetic over the geometric mean of a frame's power. Formants
 * and harmonics raise it. Noise lowers it, and so does distortion that follows the speech and
 * therefore leaves the range wide. */
static float contrast_db(const Block *block, size_t frame)
{
    const float count = BAND_END_BIN - BAND_FIRST_BIN;
    float powers = 0;
    float logs = 0;
    for (size_t bin = BAND_FIRST_BIN; bin < BAND_END_BIN; bin++) {
        const float power = block->power[bin].lane[frame] + 1e-6F;
        powers += power;
        logs += logf(power);
    }
    return (logf(powers / count) - logs / count) * (float)(10 / M_LN10);
}

static Measures measure(const Block *block)
{
    Measures measures = {.format = format_judge(block->samples), .quietest = INFINITY};
    measure_clipping(block->samples, &measures);
    size_t peak = 0;
    for (size_t frame = 0; frame < LANES; frame++) {
        measures.quietest = MIN(measures.quietest, block->energy.lane[frame]);
        peak = block->energy.lane[frame] > block->energy.lane[peak] ? frame : peak;
    }
    measures.loudest = block->energy.lane[peak];
    measures.contrast_db = contrast_db(block, peak);
    return measures;
}

/* From the quietest frame to the loudest, over the recent blocks. Noise fills the gaps between
 * syllables, and so narrows it. */
static double range_db(const Measures *recent, size_t count)
{
    double quietest = INFINITY;
    double loudest = 0;
    for (size_t i = 0; i < count; i++) {
        quietest = MIN(quietest, recent[i].quietest);
        loudest = MAX(loudest, recent[i].loudest);
    }
    return MIN(10 * log10((loudest + 1) / (quietest + 1)), RANGE_CAP_DB);
}

/* Clipping is judged on loud blocks only: quantisation keeps a quiet one at its extremes. */
static bool is_loud(const Measures *block, const Measures *recent, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (recent[i].swing > 2 * block->swing)
            return false;
    return true;
}

static bool has_wrong_format(const Quality *quality)
{
    const bool ample_speech = quality->speech.sounding >= AMPLE_SPEECH_BLOCKS;
    return quality->earlier_wrong || format_is_wrong(ample_speech ? quality->speech : quality->all);
}

static void on_block(void *context, const Block *block)
{
    Quality *quality = context;
    if (block->index == 0) {
        quality->earlier_wrong = has_wrong_format(quality);
        quality->all = quality->speech = (FormatVotes){0};
    }
    Measures *latest = &quality->recent[block->index % RECENT_BLOCKS];
    *latest = measure(block);
    format_vote(&quality->all, latest->format);
    if (!block->settled_speech)
        return;
    const Measures *settled = &quality->recent[(block->index - BLOCK_LOOK_AHEAD) % RECENT_BLOCKS];
    if (settled->format == FORMAT_SILENT)
        return;
    format_vote(&quality->speech, settled->format);
    quality->speech_blocks++;
    const size_t count = MIN(block->index + 1, RECENT_BLOCKS);
    if (is_loud(settled, quality->recent, count))
        quality->clipped_shares += settled->clipped_share;
    quality->contrasts_db += settled->contrast_db;
    quality->ranges_db += range_db(quality->recent, count);
}

Quality *quality_new(Gate *gate, Error *error)
{
    Quality *quality = memory_new(1, sizeof *quality, error);
    if (!quality)
        return NULL;
    quality->listener = (BlockListener){.on_block = on_block, .context = quality};
    gate_listen(gate, &quality->listener);
    return quality;
}

void quality_free(Quality *quality)
{
    memory_wipe_free(quality, sizeof *quality);
}

Reason quality_problem(const Quality *quality)
{
    const double blocks = (double)quality->speech_blocks;
    if (has_wrong_format(quality))
        return REASON_WRONG_FORMAT;
    if (blocks < LEAST_SPEECH_BLOCKS)
        return REASON_NONE;
    if (quality->clipped_shares > MOST_CLIPPED_SHARE * blocks)
        return REASON_CLIPPED;
    const bool flat =
        blocks >= CONTRAST_SPEECH_BLOCKS && quality->contrasts_db < LEAST_CONTRAST_DB * blocks;
    return flat || quality->ranges_db < LEAST_RANGE_DB * blocks ? REASON_TOO_NOISY : REASON_NONE;
}
