/* Part of a call's speech, scored apart from the rest. */
#pragma once

#include "models/engine/model.h"
#include "models/evidence/scorer.h"

typedef struct {
    bool reference; /* others will be compared with it */
    bool gmm_only;  /* spare the model's network, if it has one */
} ExcerptOptions;

/* Start it zeroed. */
typedef struct {
    const Scorer *scorer;
    void *state; /* the scorer's, after a look; NULL if there were no frames */
    double seconds;
    Writer payload; /* these are a reference's voiceprint */
    void *view;
    size_t view_bytes;
} Excerpt;

/* Replaces the excerpt by one of `blocks`. Clear it even after a failure. */
MUST_CHECK bool excerpt_make(Excerpt *excerpt, const Model *model, Blocks blocks,
                             ExcerptOptions options, Error *error);

/* Its normalised score against a view of the same scorer; -INFINITY if either has no speech. */
double excerpt_score(const Excerpt *excerpt, const void *view);

/* Wipes it. */
void excerpt_clear(Excerpt *excerpt);
