/* Compares a call's fingerprint with those stored for one speaker: a store step loads them, and
 * that step or the compute step after it compares them. Without a fingerprinter it finds nothing.
 */
#pragma once

#include "server/calls/analysis.h"
#include "server/store/attempts.h"

/* Start it zeroed. */
typedef struct {
    Secret *stored; /* loaded, and yet to be compared */
    size_t count;
    int64_t last_slot; /* of those loaded */
    int64_t own_slot;  /* of a fingerprint that may be this very call's, or 0 */
    bool behind; /* windows have gone by unchecked, so the next comparison takes all that is kept */
    bool thorough; /* the call would be accepted, so search all that is kept, and at any speed */
    bool found;    /* among the others */
    bool found_own;
} ReplayCheck;

/* Loads the speaker's fingerprints: all, or only those stored since the last load. */
MUST_CHECK bool replay_load(ReplayCheck *check, const CallAnalysis *analysis, Db *db,
                            const SpeakerRecord *speaker, bool all, Error *error);

MUST_CHECK bool replay_compare(ReplayCheck *check, const CallAnalysis *analysis, Error *error);

/* Adds the call's fingerprint to the speaker's, in place of any in `own_slot`, and sets that. */
MUST_CHECK bool replay_remember(ReplayCheck *check, const CallAnalysis *analysis, Db *db,
                                const SpeakerRecord *speaker, bool enrollment, Error *error);
