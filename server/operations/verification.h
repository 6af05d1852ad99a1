/* The state of a call whose purpose is to verify. */
#pragma once

#include "server/calls/call_stream.h"
#include "server/calls/replay_check.h"
#include "server/calls/screening.h"

typedef struct {
    Cached *claimed;
    int64_t revision;
    double rate;
    int64_t attempt; /* tells this one from parallel ones */
    bool counted;
    ModelSession *migration; /* the call under the current model, if the speaker is to move to it */
    ReplayCheck earlier;     /* of speech that the fingerprinter's window has left behind */
    Writer audio_hashes;     /* one for each look, if the request has a reference */

    /* At the latest look. */
    Evidence evidence;
    bool settled; /* by the voice alone */
    Screening screening;
    ReplayCheck replay;
    Voiceprint *successor; /* under the current model */
    Error note;
} Verification;

/* The verdict on the evidence gathered so far. */
Verdict verification_decide(const CallStream *call);

/* Steps. The first runs the fraud checks on a scored look, and goes on to the second if there is
 * anything to record. */
MUST_CHECK bool verification_check(Stream *stream, Db *db, Error *error);
MUST_CHECK bool verification_record(Stream *stream, Db *db, Error *error);
MUST_CHECK bool verification_review(Stream *stream, Db *db, Error *error);

MUST_CHECK bool verification_refuse_changed(Stream *stream, Error *error);
