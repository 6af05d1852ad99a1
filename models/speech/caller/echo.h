/* Finds the frames of the caller's leg that are an echo of the far leg, as the residual echo
 * suppressor of an echo canceller does, from band levels alone, so that codecs do not matter.
 *
 * The delay is the lag at which the two legs' changes of level correlate best. A band's echo gain
 * is a low quantile of near level less far level: the caller can only add to the echo, so the
 * smallest ratios show the echo alone. A frame is echo if the delayed far leg, at those gains,
 * accounts for most of its power. */
#pragma once

#include "models/speech/gate/gate_model.h"

enum {
    ECHO_BANDS = 7,
    ECHO_LAGS = 36,           /* in frames: delays up to 560 ms */
    ECHO_HISTORY_FRAMES = 128 /* covers the lags and the gate's look-ahead */
};

typedef struct {
    float near_db[ECHO_BANDS];
    float far_db[ECHO_BANDS];
    float far_rise_db[ECHO_BANDS]; /* since the frame before; 0 where the band is not active */
    float far_active[ECHO_BANDS];  /* 1 if the band is near its recent peak, else 0 */
    float far_tail_db[ECHO_BANDS]; /* far_db with a room's decay */
} EchoFrame;

/* Start it zeroed, for each recording. */
typedef struct {
    bool has_far_leg;
    int16_t far[BLOCK_SPAN_SAMPLES];
    size_t far_count;
    EchoFrame frames[ECHO_HISTORY_FRAMES];
    float far_peak_db[ECHO_BANDS];
    float losses_db[ECHO_LAGS][ECHO_BANDS]; /* each gain's distance below the highest allowed */
    float correlations[ECHO_LAGS];
} EchoDetector;

/* Takes the far leg's samples, or silence for NULL, before the gate takes the caller's. They may
 * not go past the end of the gate's block. */
void echo_push(EchoDetector *detector, const int16_t *far, size_t count);

/* Takes each block of the caller's leg as the gate analyses it. */
void echo_add_block(EchoDetector *detector, const GateModel *model, const Block *near);

/* A bit for each frame of a block that is echo. It may be up to BLOCK_LOOK_AHEAD blocks old. */
uint16_t echo_frames(const EchoDetector *detector, size_t block_index);
