/* Takes the caller's speech through the front end to the analysers. When speech that they have had
 * turns out to be someone else's, they start again from the blocks that are kept. */
#pragma once

#include "models/engine/analysers.h"
#include "models/evidence/replay/fingerprint.h"
#include "models/speech/caller/caller.h"

typedef struct {
    const Model *model;
    CallerSpeech *speech; /* push the samples here */
    FrontEnd *front_end;
    size_t recording; /* that the front end is in, or SIZE_MAX before any speech */
    ScorerOptions scoring;
    Analysers analysers;
    Fingerprinter *fingerprinter; /* borrowed; may be NULL */
    size_t frames;                /* that the analysers have had */
    size_t max_frames;
    Evidence evidence; /* of the latest look, unless the analysers have started again since */
} SpeechFeed;

/* Starts a zeroed feed, which must then not move. Speech past `max_seconds` is ignored, unless that
 * is 0. Free it even after a failure. */
MUST_CHECK bool speech_feed_start(SpeechFeed *feed, const Model *model, ScorerOptions scoring,
                                  size_t kept_blocks, double max_seconds, Error *error);
void speech_feed_free(SpeechFeed *feed);

/* The speech that the analysers have had. */
double speech_feed_seconds(const SpeechFeed *feed);

/* Starts the analysers again if they have had speech that is now left out, and says so. */
bool speech_feed_rewind(SpeechFeed *feed);

/* Analyses the next frames or block. Returns false if there is neither. */
bool speech_feed_step(SpeechFeed *feed);

/* Rewinds if need be, then takes every step that it can. */
void speech_feed_catch_up(SpeechFeed *feed);

/* Ends the last recording, with the frames that the front end held back. */
void speech_feed_finish(SpeechFeed *feed);
