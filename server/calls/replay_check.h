/* Compares a call's fingerprint with those stored for one speaker: a store step loads them, and
 * that step or the compute step after it compares them. Without a fingerprinter it finds nothing.
 */
#pragma once

#include "server/calls/analysis.h"
#include "server/store/speakers.h"

/* Start it zeroed. */
typedef struct {
    Span *stored; /* loaded, and yet to be compared */
    size_t count;
    int64_t last_slot; /* of those loaded */
    bool found;
} ReplayCheck;

/* Loads the speaker's fingerprints: all, or only those stored since the last load. */
MUST_CHECK bool replay_load(ReplayCheck *check, const CallAnalysis *analysis, Db *db,
                            const SpeakerRecord *speaker, bool all, Error *error);

MUST_CHECK bool replay_compare(ReplayCheck *check, const CallAnalysis *analysis, Error *error);

/* Adds the call's fingerprint to the speaker's. */
MUST_CHECK bool replay_remember(const CallAnalysis *analysis, Db *db, const SpeakerRecord *speaker,
                                bool enrollment, Error *error);
