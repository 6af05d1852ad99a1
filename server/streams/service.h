/* What all sessions share. */
#pragma once

#include <pthread.h>

#include "server/registry/cohort_cache.h"
#include "server/registry/voice_index.h"
#include "server/registry/voice_set.h"
#include "server/runtime/compute.h"
#include "server/streams/admission.h"
#include "server/streams/shares.h"

typedef struct Service Service;
typedef struct Client Client;

/* An event loop with its own thread, and the sessions that live on it. */
typedef struct {
    Service *service;
    Loop *loop;
    LIST_HEAD(, Client) clients;
    bool draining;
    Admission admission;
} Shard;

/* The changed settings that a reload left as they were, since they take a restart. */
typedef struct {
    const char *keys[CONFIG_MAX_SETTINGS];
    size_t count;
} Unapplied;

/* The calls that stay open, by name; see calls/open_call.h. */
typedef struct {
    pthread_mutex_t mutex; /* for the calls too, which change about once a second each */
    void *tree;
} OpenCalls;

struct Service {
    const Config *config;
    const Log *log;
    Metrics metrics;
    Shares calls;
    Shares connections;
    Store *store;
    Compute *compute;
    ModelRegistry *models;
    Cache *cache;
    CohortCache *cohorts;
    VoiceIndex *index;
    VoiceSets *voice_sets;
    sem_t upkeep_due; /* post it to have revocations and key rotations followed up at once */
    struct Switchboard *switchboard; /* NULL without a media source */
    OpenCalls open_calls;
    Shard *shards; /* one for each of config->threads */
    int64_t started_ms;
    atomic_size_t occupants; /* connections, and streams, which may outlive theirs */
    Throttle failure_throttle;
    Throttle stranger_throttle;

    /* The daemon's answer to a reload request; it runs on the background lane. */
    bool (*reload)(void *context, Unapplied *unapplied, Error *error);
    void *reload_context;
};

/* Opens the store, publishes the model and starts the threads. The arguments must outlive it. */
MUST_CHECK Service *service_new(const Config *config, const Log *log, Error *error);

/* Once there are no occupants. Takes NULL. */
void service_free(Service *service);

typedef void (*ShardVisit)(Shard *shard, int64_t argument);

/* Has every shard's loop call `visit`. From any thread. */
MUST_CHECK bool service_visit(Service *service, ShardVisit visit, int64_t argument, Error *error);
