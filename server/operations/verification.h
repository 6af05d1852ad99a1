/* The state of a call whose purpose is to verify. */
#pragma once

#include "server/calls/call_stream.h"
#include "server/calls/replay_check.h"
#include "server/calls/screening.h"
#include "server/store/answers.h"

#define MIGRATED_NOTE "the speaker is now on the current model"

typedef struct {
    Cached *claimed;
    int64_t revision;
    int64_t locked_until_ms; /* if it was locked at the start */
    double rate;
    int64_t attempt; /* tells this one from parallel ones */
    bool counted;
    ModelSession *migration; /* the call under the current model, if the speaker is to move to it */
    ReplayCheck replay;
    char terms[128];     /* what a retry must ask again */
    Writer audio_hashes; /* one for each look, if the request has a reference */

    /* At the latest look. */
    Evidence evidence;
    bool settled; /* by the voice alone */
    Screening screening;
    bool follows_accept;    /* it asks another question about a call that was accepted */
    bool repeats_migration; /* it retries the call that moved the speaker */
    Voiceprint *successor;  /* under the current model */
    Error note;
    bool looks_again; /* the latest look is judged once more, since a greeting may have gone */
} Verification;

static inline bool verification_is_live(const CallStream *call)
{
    const Timbre__V1__Verify *request = call->stream.request->verify;
    return !request->decide_at_end && !request->migrate;
}

/* The verdict on the evidence gathered so far. */
Verdict verification_decide(const CallStream *call);

/* Both name the next step, and yield true. The first runs the fraud checks on a scored look, and
 * goes on to the second if there is anything to record. */
bool verification_check(Stream *stream);
bool verification_record(Stream *stream);

MUST_CHECK bool verification_review(Stream *stream, Db *db, Error *error);

MUST_CHECK bool verification_refuse_changed(Stream *stream, Error *error);
MUST_CHECK bool verification_refuse_current(Stream *stream, Error *error);

/* In place of the rest of prepare and of look, for an id that is locked or not enrolled. */
MUST_CHECK bool refused_prepare(CallStream *call, Db *db, Error *error);
MUST_CHECK bool refused_look(CallStream *call, Error *error);

/* The recorded answer to a request with the same id, credential and reference, if there is one. */
MUST_CHECK bool resend_find(const CallStream *call, Db *db, Answer *answer, Error *error);
void resend_find_ahead(const Stream *stream, Db *db, const char *id);

/* Hashes the audio up to the latest look. */
MUST_CHECK bool resend_note_look(CallStream *call, Error *error);

/* Compares the call with that answer, and sets the evidence, follows_accept and repeats_migration.
 */
MUST_CHECK bool resend_recognise(CallStream *call, Db *db, Error *error);

MUST_CHECK bool resend_record(const CallStream *call, Db *db, bool replay, Error *error);

/* Gives the outcome of a retried migration what the first reply had. */
MUST_CHECK bool resend_restore_migration(CallStream *call, Db *db, Error *error);
