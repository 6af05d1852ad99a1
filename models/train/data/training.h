/* What every stage of training works from. */
#pragma once

#include "models/evidence/recipe.h"
#include "models/evidence/supervector/normaliser.h"
#include "models/speech/features/plan.h"
#include "models/train/corpus/corpus.h"
#include "models/train/line/noise.h"
#include "models/train/ubm/frame_set.h"

/* Speakers of the corpus, in random order. */
typedef struct {
    size_t *numbers;
    size_t count;
} Speakers;

typedef struct {
    const Corpus *corpus;
    Speakers speakers; /* to train on */
    Speakers held_out; /* for the calibration alone */
    const Recipe *recipe;
    const FrontEndPlan *plan;
    NoiseBank *noise;
    const Normaliser *normaliser; /* NULL unless the scorer is the supervector */
    FrameSet frames[UBMS_MAX];    /* the sample behind each UBM */
    uint64_t seed;
    size_t threads;
} Training;

/* Each stage draws its own random numbers, so that a change to one leaves the others as they were.
 */
typedef enum {
    DRAW_SPEAKERS,
    DRAW_FRAMES,
    DRAW_UBM,
    DRAW_SCORER,
    DRAW_CALIBRATION,
    DRAW_DIRECTIONS,
    DRAW_COHORT,
} Draw;

static inline Rng training_rng(const Training *training, Draw draw, size_t item)
{
    return rng_new(training->seed, (uint64_t)draw << 56 | item);
}

/* The sex that a model's UBM serves; unknown unless there are two. */
static inline Sex ubm_sex(size_t ubm, size_t ubm_count)
{
    return ubm_count != 2 ? SEX_UNKNOWN : ubm == 0 ? SEX_FEMALE : SEX_MALE;
}

static inline const Speaker *training_speaker(const Training *training, size_t place)
{
    return &training->corpus->speakers[training->speakers.numbers[place]];
}
