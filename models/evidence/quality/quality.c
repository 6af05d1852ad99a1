#include "models/evidence/quality/quality.h"

#include <math.h>

#include "common/audio/format.h"
#include "common/base/memory.h"

#define MOST_CLIPPED_SHARE 0.1
#define LEAST_RANGE_DB 13.0
#define LEAST_CONTRAST_DB 8.5
#define RANGE_CAP_DB 30.0 /* so that a few digital silences cannot make up for noise */

enum {
    RECENT_BLOCKS = 5,           /* among which a block is judged loud */
    LEAST_SPEECH_BLOCKS = 4,     /* to judge clipping and noise by */
    CONTRAST_SPEECH_BLOCKS = 50, /* fewer than an enrollment has; it varies with the words */
    CLIPPING_SAMPLES = 512,
    BAND_FIRST_BIN = 11, /* 340 to 3340 Hz */
    BAND_END_BIN = 107,
};

struct Quality {
    int swings[RECENT_BLOCKS]; /* from the lowest sample to the highest */
    size_t recording;
    FormatVotes votes; /* of that recording */
    bool earlier_wrong;
    size_t speech_blocks;  /* that are not silent */
    double clipped_shares; /* these three are sums over them */
    double ranges_db;
    double contrasts_db;
};

/* The share of samples at the stretch's own extremes, since clipped audio may since have been
 * turned down or smeared by a codec. */
static float clipped_share(const int16_t *samples, int *swing)
{
    int16_t lowest = INT16_MAX;
    int16_t highest = INT16_MIN;
    for (size_t i = 0; i < CLIPPING_SAMPLES; i++) {
        lowest = MIN(lowest, samples[i]);
        highest = MAX(highest, samples[i]);
    }
    *swing = highest - lowest;
    const int margin = *swing / 32;
    const int16_t low = (int16_t)(lowest + margin);
    const int16_t high = (int16_t)(highest - margin);
    int16_t count = 0;
    for (size_t i = 0; i < CLIPPING_SAMPLES; i++)
        count = (int16_t)(count + (samples[i] < low) + (samples[i] > high));
    return (float)count / CLIPPING_SAMPLES;
}

/* Inverse spectral flatness: the arithmetic over the geometric mean of a frame's power. Formants
 * and harmonics raise it. Noise lowers it, and so does distortion that follows the speech and
 * therefore leaves the range wide. */
static float contrast_db(const Lanes *spectra, size_t frame)
{
    const float count = BAND_END_BIN - BAND_FIRST_BIN;
    float powers = 0;
    float logs = 0;
    for (size_t bin = BAND_FIRST_BIN; bin < BAND_END_BIN; bin++) {
        const float power = spectra[bin].lane[frame] + 1e-6F;
        powers += power;
        logs += logf(power);
    }
    return (logf(powers / count) - logs / count) * (float)(10 / M_LN10);
}

static bool has_wrong_format(const Quality *quality)
{
    return quality->earlier_wrong || format_is_wrong(quality->votes);
}

void quality_add(Quality *quality, const SpeechBlock *block, const Lanes *power)
{
    if (block->recording != quality->recording) {
        quality->earlier_wrong = has_wrong_format(quality);
        quality->votes = (FormatVotes){0};
        quality->recording = block->recording;
    }
    const Format format = format_judge(block->samples);
    format_vote(&quality->votes, format);
    if (format == FORMAT_SILENT)
        return;
    int *swing = &quality->swings[quality->speech_blocks++ % RECENT_BLOCKS];
    const float clipped = clipped_share(block->samples, swing);
    bool loud = true; /* quantisation keeps a quiet block at its extremes too */
    for (size_t i = 0; i < RECENT_BLOCKS; i++)
        loud &= quality->swings[i] <= 2 * *swing;
    quality->clipped_shares += loud ? clipped : 0;
    quality->contrasts_db += contrast_db(power, block->peak);
    quality->ranges_db += MIN(block->range_db, RANGE_CAP_DB);
}

Quality *quality_new(Error *error)
{
    return memory_new(1, sizeof(Quality), error);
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
