/* The speech that feature selection is judged on. Each speaker has two sides, one to enroll and one
 * to test, and each side has several takes. A speaker's sessions are split between the sides; a
 * speaker with only one has it cut in half, and every take goes through its own simulated line. */
#pragma once

#include "models/speech/features/plan.h"
#include "models/train/corpus/corpus.h"
#include "models/train/line/noise.h"

enum {
    PANEL_SIDES = 2,
    PANEL_TAKES = 3,
    TAKE_FRAMES = 256 /* spread evenly over a take's speech, since neighbours say little more */
};

typedef struct {
    float *values; /* [feature][frame] */
} Take;

typedef struct {
    Take takes[PANEL_SIDES][PANEL_TAKES];
    Sex sex;
    bool simulated;
} Panelist;

typedef struct {
    Panelist *members;
    size_t count;
    size_t feature_count;
} Panel;

typedef struct {
    const Corpus *corpus;
    const FrontEndPlan *plan;
    const NoiseBank *noise; /* may be NULL */
    uint64_t seed;
    size_t threads;
} PanelSource;

/* Draws `count` speakers at random, passing over those with too little speech; fewer if the corpus
 * runs out. Clear `panel` afterwards, whatever the result. */
MUST_CHECK bool panel_draw(const PanelSource *source, size_t count, Panel *panel, Error *error);

void panel_clear(Panel *panel);
