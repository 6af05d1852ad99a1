/* Compares a call's fingerprint with those stored for one speaker: a store step loads them, and
 * that step or the compute step after it compares them. Without a fingerprinter it finds nothing.
 */
#pragma once

#include "server/calls/analysis.h"
#include "server/store/attempts.h"

/* One speaker's. */
typedef struct {
    Secret *items;
    size_t count;
} Fingerprints;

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
    bool wants_others;    /* so the next load takes a sample of other speakers' too */
    Fingerprints *others; /* loaded, and yet to be compared */
    size_t other_count;
} ReplayCheck;

/* Load a speaker's fingerprints: all, or only those stored since the last load. */
MUST_CHECK bool replay_load(ReplayCheck *check, const CallAnalysis *analysis, Db *db,
                            const char *id, Error *error);
MUST_CHECK bool replay_load_new(ReplayCheck *check, const CallAnalysis *analysis, Db *db,
                                const SpeakerRecord *speaker, Error *error);

MUST_CHECK bool replay_compare(ReplayCheck *check, const CallAnalysis *analysis, Error *error);

/* In the compute step that has `found` a repeat. A greeting or a prompt is no replay, so this
 * leaves out of the call what is not the voice of `claimed`, or is in several other speakers' calls
 * too. If it sets `*again`, nothing is found so far, and the caller must judge the call's latest
 * look, load and compare once more. `session` and its voiceprint `claimed` may be NULL. */
MUST_CHECK bool replay_explain(ReplayCheck *check, CallAnalysis *analysis,
                               const ModelSession *session, const Voiceprint *claimed, bool *again,
                               Error *error);

/* Leaves out of a finished call what repeats the fingerprints, and says if there was any. */
MUST_CHECK bool replay_leave_out(CallAnalysis *analysis, Fingerprints fingerprints, bool *repeats,
                                 Error *error);

/* Adds the call's fingerprint to the speaker's, in place of any in `own_slot`, and sets that. */
MUST_CHECK bool replay_remember(ReplayCheck *check, const CallAnalysis *analysis, Db *db,
                                const SpeakerRecord *speaker, bool enrollment, Error *error);
