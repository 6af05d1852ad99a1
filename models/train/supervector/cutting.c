#include "models/train/supervector/cutting.h"

#include <math.h>
#include <string.h>

#include "common/base/memory.h"
#include "models/train/line/line.h"

enum {
    SHORTEST_SAMPLES = 5 * AUDIO_RATE_HZ,
    LONGEST_SAMPLES = 12 * AUDIO_RATE_HZ
};

/* What a speaker's pieces go through, in turn; NULL leaves one as it was recorded. */
static bool (*const LINES[])(const NoiseBank *, Rng *, int16_t *, size_t, Error *) = {
    line_simulate, NULL, line_simulate_harsh, line_simulate, line_simulate, line_simulate_harsh};

bool cutting_gather_whole(const Training *training, Audio audio, FrameStats *stats, double *seconds,
                          Error *error)
{
    float *rows = NULL;
    size_t frames = 0;
    if (!front_end_run(training->plan, audio.samples, audio.count, &rows, &frames, error))
        return false;
    frame_stats_add(stats, (Frames){rows, frames, .first = true});
    *seconds += front_end_seconds(training->plan, frames);
    free(rows);
    return true;
}

/* A piece is never all of its recording, so that two of them differ in their words as well. */
bool cutting_gather_piece(const Training *training, Audio audio, size_t number, Rng *rng,
                          FrameStats *stats, double *seconds, Error *error)
{
    const double wanted = rng_uniform(rng, SHORTEST_SAMPLES, LONGEST_SAMPLES);
    const size_t count = (size_t)fmin(wanted, (double)audio.count * rng_uniform(rng, 0.55, 0.9));
    int16_t *samples = memory_new(count, sizeof *samples, error);
    if (!samples)
        return false;
    memcpy(samples, audio.samples + rng_below(rng, audio.count - count + 1),
           count * sizeof *samples);
    const bool done =
        (!LINES[number % COUNT_OF(LINES)] ||
         LINES[number % COUNT_OF(LINES)](training->noise, rng, samples, count, error)) &&
        cutting_gather_whole(training, (Audio){samples, count}, stats, seconds, error);
    free(samples);
    return done;
}
