/* The analysers of one call. To add one, implement an Analyser and give it a row in analysers.c. */
#pragma once

#include "models/engine/model.h"
#include "models/evidence/scorer.h"

enum {
    ANALYSERS_MAX = 8
};

typedef struct {
    const Analyser *analyser;
    void *state;
} Analysis;

/* Start it zeroed. After an analyser's failure, every look reports that failure and no more. */
typedef struct {
    Analysis items[ANALYSERS_MAX]; /* the model's scorer is the first */
    size_t count;
    bool failed;
    Error error;
} Analysers;

/* Starts those that the options call for. Free them even after a failure. */
MUST_CHECK bool analysers_start(Analysers *analysers, const Model *model,
                                const ScorerOptions *options, Error *error);
void analysers_free(Analysers *analysers);

void analysers_add(Analysers *analysers, Frames frames);
void analysers_add_block(Analysers *analysers, const SpeechBlock *block, const Lanes *power);
void analysers_end_recording(Analysers *analysers, bool last);
Evidence analysers_look(Analysers *analysers, Stage stage);

static inline void *analysers_scorer_state(const Analysers *analysers)
{
    return analysers->items[0].state;
}
