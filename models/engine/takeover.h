/* Watches a call for a change of speaker. Every few seconds the GMM scores the latest speech
 * against the call's opening. Speech that it doubts is scored again by the model's own scorer, so a
 * network runs only then. Its memory is fixed. */
#pragma once

#include "models/engine/excerpt.h"
#include "models/speech/caller/caller.h"

/* The latest 7 s of speech. With less, true callers' scores fall among strangers' too often. */
enum {
    TAKEOVER_WINDOW_BLOCKS = 28
};

typedef struct {
    size_t count;
    size_t position; /* of the first block after the latest */
} SpeakerChanges;

/* Start it zeroed. Positions are those of SpeechBlocks. */
typedef struct {
    size_t checked_end;
    size_t trusted_end;  /* the speech before this is the first speaker's */
    bool opened_loud;    /* and was not faint */
    size_t unsteady_end; /* of the first window that the GMM doubted, or 0 */
    bool confirmed;      /* the network passed the latest window, so the next can wait */
    struct {
        Excerpt excerpt;
        size_t blocks;
    } openings[2]; /* under the GMM, and under the model's scorer */
} Takeover;

/* Call it after each push to `speech`. `*change` is 0, or the position from which the speech is
 * another speaker's. */
MUST_CHECK bool takeover_check(Takeover *takeover, const Model *model, CallerSpeech *speech,
                               size_t *change, Error *error);

/* Wipes it, after which it starts afresh from the speech that is kept. */
void takeover_clear(Takeover *takeover);
