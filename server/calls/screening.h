/* Compares a call with the watchlist: a store step loads the list, and a compute step scores it. */
#pragma once

#include "server/calls/analysis.h"
#include "server/calls/outcome.h"

/* Start it zeroed. */
typedef struct {
    VoiceSet *list;
    WatchlistHit hit;
    bool failed; /* the audio could not be compared with some entry */
} Screening;

/* Loads the list, and adds a session for each model that made an entry. */
MUST_CHECK bool screening_start(Screening *screening, const Stream *stream, Db *db,
                                CallAnalysis *analysis, Error *error);

/* Loads the list as it is now, and forgets what was found. */
MUST_CHECK bool screening_load(Screening *screening, const Stream *stream, Db *db, Error *error);

typedef enum {
    SCREEN_PRIMARY, /* only the primary model has looked, so others' entries wait */
    SCREEN_ALL,
    SCREEN_LAST, /* no look will follow, so this one spends what is left of the false-alarm rate */
} ScreeningLook;

/* Finds the entry that matches best, if any matches. */
MUST_CHECK bool screening_compare(Screening *screening, const Service *service,
                                  const CallAnalysis *analysis, ScreeningLook look, Error *error);

/* Whether the list is still the store's. The transaction that decides must confirm it. */
bool screening_is_current(const Screening *screening, const Deployment *deployment);

/* Makes a hit of a claimed speaker whose voiceprint an entry matches, unless there is one. */
void screening_note_speaker(Screening *screening, const SpeakerRecord *speaker);

/* Adds the findings to the evidence. */
void screening_report(const Screening *screening, Evidence *evidence);

/* Says in the outcome what part they had in its verdict. */
void screening_explain(const Screening *screening, Outcome *outcome);

void screening_clear(Screening *screening);
