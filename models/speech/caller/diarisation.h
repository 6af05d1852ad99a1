/* Splits the speech of one recording between the two sources that differ most. Within a recording
 * each voice keeps its line, microphone and level, so plain average spectra, which a scorer
 * normalises away, tell them apart. It splits one voice too: a scorer must say if there are two. */
#pragma once

#include "models/speech/caller/speech_block.h"
#include "models/speech/gate/gate_model.h"

enum {
    DIARISATION_MAX_BLOCKS = 512
};

/* Half of all one-speaker recordings have a lower separation, and hardly any with two speakers. */
#define DIARISATION_USUAL_SEPARATION 0.5

typedef struct {
    Blocks sides[2];   /* the larger first; they point into `items` */
    double separation; /* the share of the variance along the discriminant that lies between the
                          sides, as it would be in 40 s of speech */
    size_t switches;   /* from one side to the other */
    const SpeechBlock *items[DIARISATION_MAX_BLOCKS];
} Split;

/* Takes up to DIARISATION_MAX_BLOCKS, and fails only for want of memory. */
MUST_CHECK bool diarise(const GateModel *gate, Blocks blocks, Split *split, Error *error);
