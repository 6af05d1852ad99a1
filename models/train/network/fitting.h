/* What each stage of adding a network works from. */
#pragma once

#include "models/engine/model.h"
#include "models/engine/model_parts.h"
#include "models/train/corpus/corpus.h"
#include "models/train/line/noise.h"

enum {
    HELD_OUT_CALLERS_MAX = 400
};

typedef struct {
    const Speaker *const *speakers;
    size_t count;
} Callers;

typedef struct {
    const Corpus *corpus;
    bool labelled;     /* whether different callers are known to be different people */
    Callers fitted;    /* for the back end */
    Callers held_out;  /* for the fusion and the calibration */
    const Model *base; /* whose plan has mel bands */
    NoiseBank *noise;
    size_t threads;
} Fitting;
