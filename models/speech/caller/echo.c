#include "models/speech/caller/echo.h"

#include <math.h>
#include <string.h>

#include "common/base/memory.h"
#include "models/speech/gate/gate.h"

static const uint8_t BAND_EDGES[ECHO_BANDS + 1] = {7, 15, 24, 35, 48, 65, 86, 109}; /* in bins */

static const float HIGHEST_GAIN_DB = 10; /* where each estimate starts */
static const float GAIN_QUANTILE = 0.15F;
static const float GAIN_STEP_DB = 1.5F;
static const float MARGIN_DB = 7; /* from that quantile to the most that the echo reaches */
static const float ACTIVE_RANGE_DB = 18;
static const float LEAST_ACTIVE_DB = 50; /* of band power: about -80 dBFS */
static const float LARGEST_RISE_DB = 6;

/* Per frame. */
static const float PEAK_DECAY_DB = 0.05F;
static const float TAIL_DECAY_DB = 3;
static const float CORRELATION_DECAY = 0.998F;

void echo_push(EchoDetector *detector, const int16_t *far, size_t count)
{
    detector->has_far_leg |= far != NULL;
    if (far)
        memcpy(detector->far + detector->far_count, far, count * sizeof *far);
    detector->far_count += count;
}

static float band_level_db(const Lanes *power, size_t band, size_t frame)
{
    float sum = 1;
    for (size_t bin = BAND_EDGES[band]; bin < BAND_EDGES[band + 1]; bin++)
        sum += power[bin].lane[frame];
    return logf(sum) * (float)(10 / M_LN10);
}

static float rise_db(float from_db, float to_db)
{
    return MIN(MAX(to_db - from_db, -LARGEST_RISE_DB), LARGEST_RISE_DB);
}

/* Frames before the first are silent, since the history is longer than any lag. */
static const EchoFrame *frame_before(const EchoDetector *detector, size_t frame, size_t lag)
{
    return &detector->frames[(frame - lag) % ECHO_HISTORY_FRAMES];
}

static void measure_frame(EchoDetector *detector, size_t frame, const Lanes *near, const Lanes *far)
{
    const EchoFrame *last = frame_before(detector, frame, 1);
    EchoFrame *now = &detector->frames[frame % ECHO_HISTORY_FRAMES];
    for (size_t band = 0; band < ECHO_BANDS; band++) {
        const float far_db = band_level_db(far, band, frame % LANES);
        float *peak_db = &detector->far_peak_db[band];
        *peak_db = MAX(*peak_db - PEAK_DECAY_DB, far_db);
        now->near_db[band] = band_level_db(near, band, frame % LANES);
        now->far_db[band] = far_db;
        now->far_active[band] = far_db > MAX(*peak_db - ACTIVE_RANGE_DB, LEAST_ACTIVE_DB);
        now->far_rise_db[band] = now->far_active[band] * rise_db(last->far_db[band], far_db);
        now->far_tail_db[band] = MAX(far_db, last->far_tail_db[band] - TAIL_DECAY_DB);
    }
}

/* Each gain follows its quantile by stochastic approximation: small steps up, large steps down. */
static void update_estimates(EchoDetector *detector, size_t frame)
{
    const float *near_db = frame_before(detector, frame, 0)->near_db;
    float near_rise_db[ECHO_BANDS];
    for (size_t band = 0; band < ECHO_BANDS; band++)
        near_rise_db[band] =
            rise_db(frame_before(detector, frame, 1)->near_db[band], near_db[band]);
    for (size_t lag = 0; lag < ECHO_LAGS; lag++) {
        const EchoFrame *far = frame_before(detector, frame, lag);
        float correlation = CORRELATION_DECAY * detector->correlations[lag];
        for (size_t band = 0; band < ECHO_BANDS; band++) {
            float *loss_db = &detector->losses_db[lag][band];
            const float too_high = near_db[band] < far->far_db[band] + HIGHEST_GAIN_DB - *loss_db;
            *loss_db = MAX(
                *loss_db + far->far_active[band] * GAIN_STEP_DB * (too_high - GAIN_QUANTILE), 0);
            correlation += near_rise_db[band] * far->far_rise_db[band];
        }
        /* During a long silence it would decay into slow subnormal numbers. */
        detector->correlations[lag] = fabsf(correlation) > 1e-6F ? correlation : 0;
    }
}

void echo_add_block(EchoDetector *detector, const GateModel *model, const Block *near)
{
    enum {
        OVERLAP = BLOCK_SPAN_SAMPLES - GATE_BLOCK_SAMPLES
    };
    detector->far_count = OVERLAP;
    if (!detector->has_far_leg)
        return;
    Lanes far[BLOCK_BINS];
    gate_transform(model, detector->far, far);
    memcpy(detector->far, detector->far + GATE_BLOCK_SAMPLES, OVERLAP * sizeof(int16_t));
    memset(detector->far + OVERLAP, 0, GATE_BLOCK_SAMPLES * sizeof(int16_t));
    for (size_t frame = near->index * LANES; frame < (near->index + 1) * LANES; frame++) {
        measure_frame(detector, frame, near->power, far);
        update_estimates(detector, frame);
    }
}

static bool is_echo(const EchoDetector *detector, size_t frame, size_t lag)
{
    const EchoFrame *near = frame_before(detector, frame, 0);
    const EchoFrame *far = frame_before(detector, frame, lag);
    const EchoFrame *later = frame_before(detector, frame, MAX(lag, 1) - 1);
    float total = 0, explained = 0;
    for (size_t band = 0; band < ECHO_BANDS; band++) {
        const float echo_db = MAX(far->far_tail_db[band], later->far_db[band]) + HIGHEST_GAIN_DB -
                              detector->losses_db[lag][band] + MARGIN_DB;
        total += expf(near->near_db[band] * (float)(M_LN10 / 10));
        explained += expf(MIN(near->near_db[band], echo_db) * (float)(M_LN10 / 10));
    }
    return 2 * explained > total;
}

uint16_t echo_frames(const EchoDetector *detector, size_t block_index)
{
    if (!detector->has_far_leg)
        return 0;
    size_t delay = 0;
    for (size_t lag = 1; lag < ECHO_LAGS; lag++)
        delay = detector->correlations[lag] > detector->correlations[delay] ? lag : delay;
    unsigned frames = 0;
    for (size_t f = 0; f < LANES; f++)
        frames |= (unsigned)is_echo(detector, block_index * LANES + f, delay) << f;
    return (uint16_t)frames;
}
