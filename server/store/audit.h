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
    int64_t call_number; /* these two are only written; see call_log.h */
    Span event;
} AuditEntry;

/* Empty texts and zeros do not filter. */
typedef struct {
    const char *speaker;
    const char *reference;
    const char *action;
    int64_t since_ms;
    int64_t until_ms;
    int64_t beyond; /* a sequence number, in the order asked for */
    bool newest_first;
    size_t limit;
} AuditFilter;

MUST_CHECK bool audit_write(Db *db, const AuditEntry *entry, Error *error);

/* Oldest first, it never passes a row that is yet to be committed. */
MUST_CHECK bool audit_read(Db *db, const AuditFilter *filter, AuditEntry **entries, size_t *count,
                           Error *error);

/* Deletes a batch of the rows older than `retention_ms`, and says whether there may be more. */
MUST_CHECK bool audit_expire_some(Db *db, int64_t retention_ms, bool *more, Error *error);
