/* The statistics of some speech under every UBM of a model. Frames are normalised best by what
 * comes after them too, so the latest are held as they came, and searched afresh for each sum. */
#pragma once

#include "models/evidence/gmm/search.h"
#include "models/evidence/supervector/normaliser.h"
#include "models/evidence/supervector/view.h"
#include "models/speech/features/front_end.h"

/* When this many are held, the older half is summed for good. */
enum {
    HELD_FRAMES = 1280
};

/* What speech is gathered under. It owns nothing, and what it points to outlives its gatherings.
 * UBM u gets the frames after treatment u. */
typedef struct {
    const FrontEndPlan *plan;
    const Normaliser *normaliser;
    Ubm *const *ubms;
    size_t ubm_count;
    const View *views; /* one for each UBM; NULL where a single one sees the features themselves */
    SearchSettings search;
} Background;

/* Under one UBM. */
typedef struct {
    _Alignas(64) float sums[TOTALS_MAX_VALUES]; /* [gaussian][stride]: the frames, weighted */
    float counts[GMM_MAX_GAUSSIANS];            /* the summed posteriors */
} Totals;

typedef struct Gathering Gathering;

/* Searches and adds rows that have had their treatment, padded as for the normaliser. */
void background_add(const Background *background, size_t ubm, const float *rows, size_t count,
                    Totals *totals);

MUST_CHECK Gathering *gathering_new(Background background, Error *error);

/* Wipes it. Takes NULL. */
void gathering_free(Gathering *gathering);

/* Takes any number of frames, and allocates nothing. */
void gathering_add(Gathering *gathering, Frames frames);

/* The totals of all the frames so far. */
void gathering_sum(const Gathering *gathering, size_t ubm, Totals *totals);
