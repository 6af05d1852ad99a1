/* The voices of known fraudsters. Every change raises the deployment's watchlist_version. */
#pragma once

#include "server/store/db.h"

enum {
    WATCHLIST_MAX_ENTRIES = 4000
};

typedef struct {
    const char *name;
    const char *model;
    double speech_seconds;
    int64_t added_ms;
} WatchlistRecord;

/* In order of name. */
MUST_CHECK bool watchlist_read(Db *db, WatchlistRecord **entries, size_t *count, Error *error);

MUST_CHECK bool watchlist_count(Db *db, const char *name, int64_t *named, int64_t *all,
                                Error *error);

/* `voiceprint->bytes` is NULL if the entry has changed since being read. */
MUST_CHECK bool watchlist_voiceprint(Db *db, const WatchlistRecord *entry, Span *voiceprint,
                                     Error *error);

/* The name must be free. The store sets the time. */
MUST_CHECK bool watchlist_insert(Db *db, WatchlistRecord entry, Span voiceprint, Error *error);
MUST_CHECK bool watchlist_delete(Db *db, const char *name, Error *error);
