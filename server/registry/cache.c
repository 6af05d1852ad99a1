#include "server/registry/cache.h"

#include <pthread.h>
#include <search.h>
#include <string.h>

#include "common/base/memory.h"

enum {
    ALLOCATOR_BYTES = 192, /* a tree node, and the overhead and alignment of three allocations */
    WARM_PAGE = 64
};

struct Cached {
    SpeakerId id; /* first, so that an id serves as the key of a search */
    int64_t revision;
    Voiceprint *voiceprint;
    SharedModel *model;
    size_t bytes;
    atomic_size_t users;
    TAILQ_ENTRY(Cached) link;
};

struct Cache {
    pthread_mutex_t mutex;
    void *tree;
    TAILQ_HEAD(, Cached) by_use; /* least recent first */
    size_t budget_bytes;
    size_t bytes;
    atomic_bool full; /* a scan has found no room */
    Metrics *metrics;
};

static int compare(const void *a, const void *b)
{
    return strcmp(a, b);
}

const Voiceprint *cached_voiceprint(const Cached *cached)
{
    return cached->voiceprint;
}

Cached *cached_keep(Cached *cached)
{
    cached->users++;
    return cached;
}

void cached_release(Cached *cached)
{
    if (!cached || --cached->users > 0)
        return;
    voiceprint_free(cached->voiceprint);
    shared_model_release(cached->model);
    memory_wipe_free(cached, sizeof *cached);
}

Cache *cache_new(size_t budget_bytes, Metrics *metrics, Error *error)
{
    Cache *cache = memory_new(1, sizeof *cache, error);
    if (!cache)
        return NULL;
    *cache = (Cache){
        .mutex = PTHREAD_MUTEX_INITIALIZER, .budget_bytes = budget_bytes, .metrics = metrics};
    TAILQ_INIT(&cache->by_use);
    return cache;
}

static void release_node(void *cached)
{
    cached_release(cached);
}

void cache_free(Cache *cache)
{
    if (cache)
        tdestroy(cache->tree, release_node);
    free(cache);
}

static Cached *find(Cache *cache, const char *id)
{
    Cached **node = tfind(id, &cache->tree, compare);
    return node ? *node : NULL;
}

static void evict(Cache *cache, Cached *cached)
{
    if (!cached)
        return;
    tdelete(cached, &cache->tree, compare);
    TAILQ_REMOVE(&cache->by_use, cached, link);
    cache->bytes -= cached->bytes;
    cache->metrics->cache_bytes = (int64_t)cache->bytes;
    cache->metrics->cached_voiceprints--;
    cached_release(cached);
}

static void insert(Cache *cache, Cached *cached, CacheUse use)
{
    pthread_mutex_lock(&cache->mutex);
    evict(cache, find(cache, cached->id.text));
    while (use == CACHE_CLAIM && cache->bytes && cache->bytes + cached->bytes > cache->budget_bytes)
        evict(cache, TAILQ_FIRST(&cache->by_use));
    if (cache->bytes + cached->bytes > cache->budget_bytes) {
        cache->full = true;
    } else if (tsearch(cached, &cache->tree, compare)) {
        cached->users++;
        if (use == CACHE_CLAIM)
            TAILQ_INSERT_TAIL(&cache->by_use, cached, link);
        else
            TAILQ_INSERT_HEAD(&cache->by_use, cached, link);
        cache->bytes += cached->bytes;
        cache->metrics->cache_bytes = (int64_t)cache->bytes;
        cache->metrics->cached_voiceprints++;
    }
    pthread_mutex_unlock(&cache->mutex);
}

static Cached *look_up(Cache *cache, const SpeakerRecord *speaker, CacheUse use)
{
    pthread_mutex_lock(&cache->mutex);
    Cached *cached = find(cache, speaker->id);
    if (cached && cached->revision != speaker->revision)
        cached = NULL;
    if (cached)
        cached->users++;
    if (cached && use == CACHE_CLAIM) {
        TAILQ_REMOVE(&cache->by_use, cached, link);
        TAILQ_INSERT_TAIL(&cache->by_use, cached, link);
    }
    pthread_mutex_unlock(&cache->mutex);
    return cached;
}

static Cached *parse(const SpeakerRecord *speaker, SharedModel *model, Span stored, Error *error)
{
    Cached *cached = memory_new(1, sizeof *cached, error);
    if (!cached)
        return NULL;
    *cached =
        (Cached){.revision = speaker->revision, .model = shared_model_keep(model), .users = 1};
    snprintf(cached->id.text, sizeof cached->id.text, "%s", speaker->id);
    cached->voiceprint = voiceprint_parse(model->model, stored.bytes, stored.size, error);
    if (!cached->voiceprint) {
        cached_release(cached);
        return NULL;
    }
    cached->bytes = sizeof *cached + voiceprint_memory_bytes(cached->voiceprint) + ALLOCATOR_BYTES;
    return cached;
}

bool cache_get(Cache *cache, Db *db, const SpeakerRecord *speaker, SharedModel *model, CacheUse use,
               Cached **cached, Error *error)
{
    *cached = look_up(cache, speaker, use);
    if (use == CACHE_CLAIM)
        ++*(*cached ? &cache->metrics->cache_hits : &cache->metrics->cache_misses);
    if (*cached)
        return true;
    Span stored;
    db->met_damage = false;
    if (!speaker_voiceprint(db, speaker, &stored, error))
        return use == CACHE_SCAN && db->met_damage;
    if (!stored.bytes)
        return true;
    *cached = parse(speaker, model, stored, error);
    if (*cached && !model_has_network(model->model))
        insert(cache, *cached, use);
    return *cached != NULL;
}

void cache_forget(Cache *cache, const char *id)
{
    pthread_mutex_lock(&cache->mutex);
    evict(cache, find(cache, id));
    pthread_mutex_unlock(&cache->mutex);
}

static bool warm_page(Cache *cache, SharedModel *model, Db *db, SpeakerCursor *after, size_t *count,
                      Error *error)
{
    const SpeakerRecord *speakers = speakers_list_newest(
        db, TENANT_DEFAULT, model_hash(model->model), after, WARM_PAGE, count, error);
    bool warmed = speakers != NULL;
    for (size_t i = 0; warmed && i < *count && !cache->full; i++) {
        Cached *cached;
        warmed = cache_get(cache, db, &speakers[i], model, CACHE_SCAN, &cached, error);
        cached_release(cached);
    }
    return warmed;
}

bool cache_warm_some(Cache *cache, ModelRegistry *registry, Db *db, SpeakerCursor *after,
                     Error *error)
{
    SharedModel *model = model_registry_current(registry, db, error);
    size_t count = 0;
    const bool warmed = model && (model_has_network(model->model) ||
                                  warm_page(cache, model, db, after, &count, error));
    shared_model_release(model);
    if (warmed && (count < WARM_PAGE || cache->full))
        *after = (SpeakerCursor){0};
    return warmed;
}
