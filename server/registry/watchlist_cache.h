/* The watchlist in memory, read again whenever the store has another version. For any thread. */
#pragma once

#include "models/engine/voiceprint.h"
#include "server/registry/model_registry.h"

typedef struct {
    char name[NAME_BYTES];
    SharedModel *model;
    Voiceprint *voiceprint;
} WatchlistEntry;

/* Immutable once loaded. Entries of one model are adjacent. */
typedef struct {
    atomic_size_t users;
    int64_t version;
    size_t count;
    WatchlistEntry entries[];
} Watchlist;

typedef struct WatchlistCache WatchlistCache;

MUST_CHECK WatchlistCache *watchlist_cache_new(ModelRegistry *models, Error *error);

/* Takes NULL. */
void watchlist_cache_free(WatchlistCache *cache);

/* The list as the store has it now. The caller releases it. */
MUST_CHECK Watchlist *watchlist_cache_get(WatchlistCache *cache, Db *db, Error *error);

/* Takes NULL. */
void watchlist_release(Watchlist *list);
