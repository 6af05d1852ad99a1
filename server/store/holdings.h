/* What the store holds about one speaker, beside their own row and the audit log. */
#pragma once

#include "server/store/db.h"

typedef struct {
    const char *kind; /* in words */
    const char *name; /* of the listed voice, for a link; otherwise "" */
    int64_t count;
    int64_t bytes;
} Holding;

MUST_CHECK Holding *holdings_read(Db *db, const char *id, size_t *count, Error *error);
