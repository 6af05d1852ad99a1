/* Baum-Welch statistics of speech under every UBM of a model. Normalisation uses later frames as
 * well as earlier ones, so the latest frames are held raw, and searched again for each sum. */
#pragma once

#include "models/evidence/gmm/search.h"
#include "models/evidence/supervector/normaliser.h"
#include "models/evidence/supervector/view.h"
#include "models/speech/features/front_end.h"

/* When this many are held, the older half is summed for good. */
enum {
    HELD_FRAMES = 1280
};

/* The UBMs, and how they are searched. It owns nothing, and what it points to outlives its users.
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

typedef struct FrameStats FrameStats;

/* Searches and adds rows that have had their treatment, padded as for the normaliser. */
void background_add(const Background *background, size_t ubm, const float *rows, size_t count,
                    Totals *totals);

MUST_CHECK FrameStats *frame_stats_new(Background background, Error *error);

/* Wipes it. Takes NULL. */
void frame_stats_free(FrameStats *stats);

/* Takes any number of frames, and allocates nothing. */
void frame_stats_add(FrameStats *stats, Frames frames);

/* The totals of all the frames so far. */
void frame_stats_sum(const FrameStats *stats, size_t ubm, Totals *totals);
