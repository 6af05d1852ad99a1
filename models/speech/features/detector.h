/* Energy-based voice activity detection: finds the level that parts speech from its pauses, from a
 * histogram of frame levels, by a two-Gaussian fit or by percentiles. */
#pragma once

#include "models/speech/features/config.h"

enum {
    LEVEL_BINS = 96
};

typedef struct {
    float histogram[LEVEL_BINS]; /* a bin for each decibel */
    size_t frames;
    size_t fitted_frames;
    float threshold_db;
} Detector;

void detector_add(Detector *detector, float level_db);

/* Fits the threshold again once the frames have grown by an eighth, so that a call's fits are few
 * however long it lasts. */
float detector_threshold_db(Detector *detector, const FrontEndConfig *config);
