/* What a call comes to: a verdict with all else that its reply and its audit row say. */
#pragma once

#include "models/decision/verdict.h"
#include "server/streams/stream.h"

typedef struct {
    Timbre__V1__Decision decision;
    Timbre__V1__Reason reason;
    bool scored;
    AuditScore score;
    double speech_seconds;
    double missing_seconds;
    double audio_seconds;
    const char *model;
    const char *watchlist_entry;
    int64_t locked_until_ms;
    bool retried;
    bool outdated;
    bool migrated;
    const char *note;   /* goes after the reason's sentence */
    const char *detail; /* for the audit row, if there is no watchlist entry */
    Timbre__V1__Candidate **candidates;
    size_t candidate_count;
} Outcome;

Outcome outcome_of(Verdict verdict);
WireLabel outcome_reason(const Outcome *outcome);

MUST_CHECK Timbre__V1__Result *outcome_message(const Outcome *outcome, Arena *arena, Error *error);

/* `entry` has the action, the reference and the speaker. */
MUST_CHECK bool outcome_audit(const Outcome *outcome, const Stream *stream, Db *db,
                              AuditEntry entry, Error *error);
