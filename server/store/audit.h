/* The audit log. A row is written in the transaction of the decision or change that it records. */
#pragma once

#include "server/store/db.h"

typedef struct {
    double score;
    double threshold;
    double log_likelihood_ratio;
    double false_accept_rate;
} AuditScore;

/* Any text but the action may be NULL when writing, and then reads as "". A new action goes
 * in the list in server/operations/audit.c, so that it can be asked for. */
typedef struct {
    int64_t sequence; /* these two are filled in by the store */
    int64_t time_ms;
    const char *credential;
    const char *action;
    const char *reference;
    const char *speaker;
    const char *decision;
    const char *reason;
    bool scored;
    AuditScore score;
    double speech_seconds;
    const char *model;
    const char *detail;
    double audio_seconds; /* how far into its call */
    const char *message;  /* the reason as a sentence */

    /* These are only read. */
    const char *finding; /* the kind of suspected fraud that the row reports, or "" */
    const char *mark;    /* see marks.h */

    /* These are only written. */
    double passing_rate; /* see decide_passing_rate; 0 is stored as 1, for none */
    int64_t impostor_trials;
    int64_t impostor_accepts;
    int64_t call_number; /* for these two, see call_log.h */
    Span event;
} AuditEntry;

MUST_CHECK bool audit_write(Db *db, const AuditEntry *entry, Error *error);

/* Deletes a batch of the rows older than `retention_ms`, and says whether there may be more. */
MUST_CHECK bool audit_expire_some(Db *db, int64_t retention_ms, bool *more, Error *error);
