/* The state of a call that stays open. Every look, claim and window's end goes the same way: a
 * store step loads what it must be compared with, a compute step compares, and if that brings news
 * the writer confirms the stored state, audits the events and only then sends them. */
#pragma once

#include "server/calls/claims.h"
#include "server/calls/screening.h"
#include "server/operations/operations.h"

typedef struct {
    Claims claims;
    Screening screening;
    WatchlistHit hit; /* the latest that was reported; it bars accepts for the rest of the call */
    bool replayed;    /* likewise */
    size_t speaker_changes;  /* that have been dealt with */
    uint64_t judged_samples; /* the audio up to the latest verdict on a claim */
    bool told_pending;       /* of the latest claim */
    uint32_t events;

    /* Yet to be dealt with. */
    bool scheduled_look;
    bool speaker_changed;

    /* For the metrics, once the writer has committed. */
    unsigned kinds_emitted; /* a bit for each */
} Listening;

/* The listener's stream carries it. */
static inline OpenCall *open_call_of(const CallStream *call)
{
    return call->stream.carried;
}

/* Whether the candidate's recording was replayed, and nobody has been told. */
bool listening_has_new_replay(const Candidate *candidate);
bool listening_has_new_hit(const Listening *listening);

/* Steps */
MUST_CHECK bool listening_record_start(Stream *stream, Db *db, Error *error);
MUST_CHECK bool listening_record(Stream *stream, Db *db, Error *error);
