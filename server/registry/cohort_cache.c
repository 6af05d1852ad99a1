#include "server/registry/cohort_cache.h"

#include <pthread.h>
#include <string.h>

#include "common/base/memory.h"

/* Immutable once built, but for its version. */
struct SharedCohort {
    TenantId tenant;
    SharedModel *model;
    size_t count;
    int64_t revisions[COHORT_MAX];
    Cached *members[COHORT_MAX]; /* NULL where the voiceprint was damaged or had just changed */
    CustomerCohort *customers;
    _Atomic int64_t version; /* a speakers_version at which this was the sample */
    atomic_size_t users;
    TAILQ_ENTRY(SharedCohort) link;
};

struct CohortCache {
    pthread_mutex_t mutex;
    TAILQ_HEAD(, SharedCohort) cohorts;
    size_t count;
    Cache *voiceprints;
};

const CustomerCohort *shared_cohort_customers(const SharedCohort *shared)
{
    return shared->customers;
}

void shared_cohort_release(SharedCohort *shared)
{
    if (!shared || --shared->users > 0)
        return;
    customer_cohort_free(shared->customers);
    for (size_t i = 0; i < shared->count; i++)
        cached_release(shared->members[i]);
    shared_model_release(shared->model);
    free(shared);
}

CohortCache *cohort_cache_new(Cache *voiceprints, Error *error)
{
    CohortCache *cache = memory_new(1, sizeof *cache, error);
    if (!cache)
        return NULL;
    *cache = (CohortCache){.mutex = PTHREAD_MUTEX_INITIALIZER, .voiceprints = voiceprints};
    TAILQ_INIT(&cache->cohorts);
    return cache;
}

void cohort_cache_free(CohortCache *cache)
{
    for (SharedCohort *first; cache && (first = TAILQ_FIRST(&cache->cohorts));) {
        TAILQ_REMOVE(&cache->cohorts, first, link);
        shared_cohort_release(first);
    }
    free(cache);
}

/* Under the mutex. A model that has been recalibrated takes its predecessor's place. */
static SharedCohort *find(CohortCache *cache, TenantId tenant, const SharedModel *model)
{
    SharedCohort *shared = TAILQ_FIRST(&cache->cohorts);
    while (shared && (shared->tenant != tenant ||
                      strcmp(model_hash(shared->model->model), model_hash(model->model)) != 0))
        shared = TAILQ_NEXT(shared, link);
    return shared;
}

/* An empty cohort is not kept, since it would keep its model. */
static void publish(CohortCache *cache, SharedCohort *shared)
{
    pthread_mutex_lock(&cache->mutex);
    SharedCohort *old = find(cache, shared->tenant, shared->model);
    if (old) {
        TAILQ_REMOVE(&cache->cohorts, old, link);
        cache->count--;
    }
    if (shared->count > 0) {
        shared->users++;
        TAILQ_INSERT_TAIL(&cache->cohorts, shared, link);
        cache->count++;
    }
    pthread_mutex_unlock(&cache->mutex);
    shared_cohort_release(old);
}

static Cached *keep_member(const SharedCohort *shared, int64_t revision)
{
    for (size_t i = 0; shared && i < shared->count; i++)
        if (shared->revisions[i] == revision && shared->members[i])
            return cached_keep(shared->members[i]);
    return NULL;
}

static bool build(CohortCache *cache, Db *db, const SpeakerRecord *sample,
                  const SharedCohort *previous, SharedCohort *shared, Error *error)
{
    const Voiceprint *voiceprints[COHORT_MAX];
    size_t count = 0;
    for (size_t i = 0; i < shared->count; i++) {
        Cached **member = &shared->members[i];
        shared->revisions[i] = sample[i].revision;
        if (!(*member = keep_member(previous, sample[i].revision)) &&
            !cache_get(cache->voiceprints, db, &sample[i], shared->model, CACHE_SCAN, member,
                       error))
            return false;
        if (*member)
            voiceprints[count++] = cached_voiceprint(*member);
    }
    shared->customers = customer_cohort_new(shared->model->model, voiceprints, count,
                                            previous ? previous->customers : NULL, error);
    return shared->customers != NULL;
}

static bool has_sample(const SharedCohort *shared, const SpeakerRecord *sample, size_t count)
{
    bool same = shared->count == count;
    for (size_t i = 0; same && i < count; i++)
        same = shared->revisions[i] == sample[i].revision;
    return same;
}

/* Gives `previous` itself if that is still the sample. */
static SharedCohort *resample(CohortCache *cache, Db *db, TenantId tenant, SharedModel *model,
                              int64_t version, SharedCohort *previous, Error *error)
{
    size_t count;
    const SpeakerRecord *sample =
        speakers_sample(db, tenant, model_hash(model->model), COHORT_MAX, &count, error);
    if (!sample)
        return NULL;
    if (previous && has_sample(previous, sample, count)) {
        previous->version = version;
        return previous;
    }
    SharedCohort *shared = memory_new(1, sizeof *shared, error);
    if (!shared)
        return NULL;
    *shared =
        (SharedCohort){tenant, shared_model_keep(model), count, .version = version, .users = 1};
    if (!build(cache, db, sample, previous, shared, error)) {
        shared_cohort_release(shared);
        return NULL;
    }
    publish(cache, shared);
    return shared;
}

/* The version is read before the sample, so a change between the two only has it sampled again. */
SharedCohort *cohort_cache_get(CohortCache *cache, Db *db, TenantId tenant, SharedModel *model,
                               Error *error)
{
    int64_t version;
    if (!speakers_version(db, tenant, &version, error))
        return NULL;
    pthread_mutex_lock(&cache->mutex);
    SharedCohort *previous = find(cache, tenant, model);
    previous = previous && previous->model == model ? previous : NULL;
    if (previous)
        previous->users++;
    pthread_mutex_unlock(&cache->mutex);
    if (previous && previous->version == version)
        return previous;
    SharedCohort *shared = resample(cache, db, tenant, model, version, previous, error);
    if (shared != previous)
        shared_cohort_release(previous);
    return shared;
}

/* Moves the first cohort to the back, and returns it for the caller to release. */
static SharedCohort *rotate(CohortCache *cache, size_t turn)
{
    pthread_mutex_lock(&cache->mutex);
    SharedCohort *first = turn < cache->count ? TAILQ_FIRST(&cache->cohorts) : NULL;
    if (first) {
        first->users++;
        TAILQ_REMOVE(&cache->cohorts, first, link);
        TAILQ_INSERT_TAIL(&cache->cohorts, first, link);
    }
    pthread_mutex_unlock(&cache->mutex);
    return first;
}

bool cohort_cache_refresh(CohortCache *cache, Db *db, Error *error)
{
    bool refreshed = true;
    SharedCohort *old;
    for (size_t turn = 0; refreshed && (old = rotate(cache, turn)); turn++) {
        SharedCohort *shared = cohort_cache_get(cache, db, old->tenant, old->model, error);
        refreshed = shared != NULL;
        shared_cohort_release(shared);
        shared_cohort_release(old);
    }
    return refreshed;
}
