#include "server/streams/service.h"

#include "common/base/clock.h"
#include "common/base/memory.h"

typedef struct {
    Job job;
    Shard *shard;
    ShardVisit visit;
    int64_t argument;
} Visit;

static bool start_shards(Service *service, Error *error)
{
    service->shards = memory_new((size_t)service->config->threads, sizeof(Shard), error);
    for (int64_t i = 0; service->shards && i < service->config->threads; i++) {
        Shard *shard = &service->shards[i];
        *shard = (Shard){.service = service, .loop = loop_new(error)};
        if (!shard->loop || !loop_start(shard->loop, error))
            return false;
    }
    return service->shards != NULL;
}

static bool start(Service *service, Error *error)
{
    const Config *config = service->config;
    return (service->models = model_registry_new(error)) &&
           (service->cache =
                cache_new((size_t)config->store.cache_bytes, &service->metrics, error)) &&
           (service->cohorts = cohort_cache_new(service->cache, error)) &&
           (service->index = voice_index_new(service->models, &service->metrics, error)) &&
           (service->voice_sets = voice_sets_new(service->models, error)) &&
           (service->compute = compute_new((size_t)config->threads, error)) &&
           (service->store = store_open(config, service->log, error)) &&
           model_registry_publish(service->models, service->store, config, service->log, error) &&
           start_shards(service, error);
}

Service *service_new(const Config *config, const Log *log, Error *error)
{
    Service *service = memory_new(1, sizeof *service, error);
    if (!service)
        return NULL;
    service->config = config;
    service->log = log;
    service->calls = SHARES(&service->metrics.live_calls);
    service->connections = SHARES(&service->metrics.connections);
    pthread_mutex_init(&service->open_calls.mutex, NULL);
    sem_init(&service->upkeep_due, 0, 0);
    service->started_ms = clock_steady_ms();
    if (start(service, error))
        return service;
    service_free(service);
    return NULL;
}

void service_free(Service *service)
{
    if (!service)
        return;
    compute_free(service->compute);
    store_close(service->store);
    for (int64_t i = 0; service->shards && i < service->config->threads; i++)
        loop_free(service->shards[i].loop);
    free(service->shards);
    voice_sets_free(service->voice_sets);
    voice_index_free(service->index);
    cohort_cache_free(service->cohorts);
    cache_free(service->cache);
    model_registry_free(service->models);
    shares_clear(&service->calls);
    shares_clear(&service->connections);
    free(service);
}

static void run_visit(Job *job)
{
    Visit *visit = CONTAINER_OF(job, Visit, job);
    visit->visit(visit->shard, visit->argument);
    free(visit);
}

bool service_visit(Service *service, ShardVisit visit, int64_t argument, Error *error)
{
    for (int64_t i = 0; i < service->config->threads; i++) {
        Visit *posted = memory_new(1, sizeof *posted, error);
        if (!posted)
            return false;
        *posted = (Visit){{.run = run_visit}, &service->shards[i], visit, argument};
        loop_post(posted->shard->loop, &posted->job);
    }
    return true;
}
