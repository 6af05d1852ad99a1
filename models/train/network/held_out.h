/* Trials among the held-out callers, scored by the network and by the GMM apart. */
#pragma once

#include "models/train/network/fitting.h"
#include "models/train/trials/observations.h"

enum {
    BY_NETWORK,
    BY_GMM,
    SYSTEMS
};

enum {
    AS_RECORDED,
    OVER_LINES, /* each side of a trial through a simulated line of its own */
    CONDITIONS
};

typedef struct {
    size_t look_count; /* 0 for a trial that was not made, or had too little speech */
    struct {
        float scores[SYSTEMS];
        float speech_seconds;
    } looks[LOOKS + 1];
} PairedTrial;

/* Every caller claims to be every other of the same sex. Target trials, where the two are one,
 * are across sessions. A caller with one session has one over lines only, between its halves. */
typedef struct {
    size_t callers;
    Enrollment *enrollments[CONDITIONS][SYSTEMS];
    PairedTrial *trials[CONDITIONS]; /* [caller][claimed] */
} HeldOut;

/* `network` gives the GMM no weight. Destroy `held_out` even after a failure. */
MUST_CHECK bool held_out_run(const Fitting *fitting, const Model *network, HeldOut *held_out,
                             Error *error);
void held_out_destroy(HeldOut *held_out);

static inline PairedTrial *held_out_trial(const HeldOut *held_out, size_t condition, size_t caller,
                                          size_t claimed)
{
    return &held_out->trials[condition][caller * held_out->callers + claimed];
}
