#include "server/registry/watchlist_cache.h"

#include <pthread.h>
#include <string.h>

#include "common/base/memory.h"
#include "server/store/deployment.h"
#include "server/store/watchlist.h"

struct WatchlistCache {
    pthread_mutex_t mutex;
    Watchlist *list;
    ModelRegistry *models;
};

void watchlist_release(Watchlist *list)
{
    if (!list || --list->users > 0)
        return;
    for (size_t i = 0; i < list->count; i++) {
        voiceprint_free(list->entries[i].voiceprint);
        shared_model_release(list->entries[i].model);
    }
    free(list);
}

/* An entry that has just changed is left out: the list's version is then out of date, too. */
static bool load_entry(WatchlistCache *cache, Db *db, const WatchlistRecord *record,
                       Watchlist *list, Error *error)
{
    Span stored;
    if (!watchlist_voiceprint(db, record, &stored, error))
        return false;
    if (!stored.bytes)
        return true;
    WatchlistEntry *entry = &list->entries[list->count++];
    snprintf(entry->name, sizeof entry->name, "%s", record->name);
    entry->model = model_registry_get(cache->models, db, record->model, error);
    if (entry->model)
        entry->voiceprint = voiceprint_parse(entry->model->model, stored.bytes, stored.size, error);
    return entry->voiceprint != NULL;
}

static int by_model(const void *a, const void *b)
{
    return strcmp(((const WatchlistRecord *)a)->model, ((const WatchlistRecord *)b)->model);
}

static Watchlist *list_load(WatchlistCache *cache, Db *db, int64_t version, Error *error)
{
    WatchlistRecord *records;
    size_t count;
    if (!watchlist_read(db, &records, &count, error))
        return NULL;
    qsort(records, count, sizeof *records, by_model);
    Watchlist *list = memory_new(1, sizeof *list + count * sizeof(WatchlistEntry), error);
    if (!list)
        return NULL;
    list->users = 1;
    list->version = version;
    for (size_t i = 0; i < count; i++) {
        if (!load_entry(cache, db, &records[i], list, error)) {
            watchlist_release(list);
            return NULL;
        }
    }
    return list;
}

Watchlist *watchlist_cache_get(WatchlistCache *cache, Db *db, Error *error)
{
    Deployment deployment;
    if (!deployment_read(db, &deployment, error))
        return NULL;
    pthread_mutex_lock(&cache->mutex);
    if (!cache->list || cache->list->version != deployment.watchlist_version) {
        watchlist_release(cache->list);
        cache->list = list_load(cache, db, deployment.watchlist_version, error);
    }
    Watchlist *list = cache->list;
    if (list)
        list->users++;
    pthread_mutex_unlock(&cache->mutex);
    return list;
}

WatchlistCache *watchlist_cache_new(ModelRegistry *models, Error *error)
{
    WatchlistCache *cache = memory_new(1, sizeof *cache, error);
    if (cache)
        *cache = (WatchlistCache){PTHREAD_MUTEX_INITIALIZER, NULL, models};
    return cache;
}

void watchlist_cache_free(WatchlistCache *cache)
{
    if (cache)
        watchlist_release(cache->list);
    free(cache);
}
