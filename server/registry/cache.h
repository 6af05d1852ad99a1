/* Voiceprints in memory, up to a budget; the least recently claimed make way. One is used only for
 * a record just read from the store, whose revision it must have, so it is never stale. Those of a
 * model with a network are not kept: searches use the voice index, and reading one costs a call
 * next to nothing beside the network. For any thread. */
#pragma once

#include "models/engine/voiceprint.h"
#include "server/registry/model_registry.h"
#include "server/runtime/metrics.h"
#include "server/store/speakers.h"

typedef struct Cache Cache;
typedef struct Cached Cached;

typedef enum {
    CACHE_CLAIM, /* a caller is waiting: keep it, at another's cost */
    CACHE_SCAN,  /* keep it only if there is room, and do not count it as a use */
} CacheUse;

MUST_CHECK Cache *cache_new(size_t budget_bytes, Metrics *metrics, Error *error);

/* Takes NULL. */
void cache_free(Cache *cache);

/* `model` is the speaker's. `*cached` is NULL if the speaker has changed since being read, or
 * if a scan meets a damaged voiceprint, which sets `db->met_damage`; otherwise the caller releases
 * it. */
MUST_CHECK bool cache_get(Cache *cache, Db *db, const SpeakerRecord *speaker, SharedModel *model,
                          CacheUse use, Cached **cached, Error *error);

const Voiceprint *cached_voiceprint(const Cached *cached);

/* For one more release. */
Cached *cached_keep(Cached *cached);

/* Takes NULL. */
void cached_release(Cached *cached);

/* Wipes the speaker's voiceprint, once no call uses it. */
void cache_forget(Cache *cache, const char *id);

/* Loads the next page of the default tenant's newest speakers of the current model. The cursor is
 * zero again once all are loaded or the cache is full. */
MUST_CHECK bool cache_warm_some(Cache *cache, ModelRegistry *registry, Db *db, SpeakerCursor *after,
                                Error *error);
