/* Reading the audit log. */
#pragma once

#include "server/store/audit.h"
#include "server/store/tallies.h"

#define ANY_FINDING "any"
#define NO_MARK "none"

/* Texts that are empty or NULL, and zeros, do not filter. */
typedef struct {
    Period period;
    RowKind kind;
    const char *speaker;
    const char *reference;
    const char *finding; /* may be ANY_FINDING */
    const char *mark;    /* may be NO_MARK */
    int64_t beyond;      /* a sequence number, in the order asked for */
    bool newest_first;
    size_t limit;
} AuditFilter;

/* Oldest first, it never passes a row that is yet to be committed. */
MUST_CHECK bool audit_read(Db *db, const AuditFilter *filter, AuditEntry **entries, size_t *count,
                           Error *error);

/* `entry->sequence` is 0 if the tenant has no such row. */
MUST_CHECK bool audit_find(Db *db, TenantId tenant, int64_t sequence, AuditEntry *entry,
                           Error *error);
