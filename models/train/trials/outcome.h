/* Playing a recording as a live call, against any number of claims at once. */
#pragma once

#include "models/decision/policy.h"
#include "models/train/trials/enrollment.h"

/* A zeroed outcome is that of a trial that could not be scored. */
typedef struct {
    Verdict end;       /* on all of the speech */
    Decision decision; /* the one that a live call gets */
    bool settled;
    size_t look_count; /* the looks that gave a score, the end among them */
    struct {
        float score, speech_seconds;
    } looks[LOOKS + 1];
} Outcome;

/* Fills in `outcomes[i]`, which starts zeroed, for `claims[i]`. */
MUST_CHECK bool outcomes_play(const TrialSettings *settings, Legs audio,
                              const Voiceprint *const *claims, Outcome *const *outcomes,
                              size_t count, Error *error);
