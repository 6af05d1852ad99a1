/* A recipe's settings for the front end. docs/recipes.md describes each. */
#pragma once

#include "models/speech/features/feature_list.h"

enum {
    FRAME_MAX_MS = 64,
    BANDS_MAX = 96,
    DELTA_MAX_FRAMES = 8
};

enum {
    SCALE_MEL,
    SCALE_LINEAR
};
enum {
    NORMALISE_NONE,
    NORMALISE_MEAN,
    NORMALISE_VARIANCE
};
enum {
    DETECT_BI_GAUSSIAN,
    DETECT_LOUDNESS
};

typedef struct {
    FeatureList features;
    size_t frame_ms;
    size_t hop_ms;
    double pre_emphasis;
    size_t bands;
    unsigned band_scale;
    double low_hz;
    double high_hz;
    size_t lpc_order;
    double rasta_pole; /* 0 for no RASTA */
    size_t delta_frames;
    unsigned normalise;
    size_t warm_up_ms;
    unsigned detector;
    double loudness_range_db;
    double noise_margin_db; /* 0 for no account of noise */
} FrontEndConfig;
