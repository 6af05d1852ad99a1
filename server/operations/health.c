#include "server/operations/health.h"

#include "common/base/clock.h"
#include "common/base/memory.h"
#include "server/store/keys.h"
#include "server/store/probe.h"

enum {
    PROBE_MS = 500,
    LOOP_STUCK_MS = 10 * 1000,
    STORE_STUCK_MS = 60 * 1000, /* beyond a few of its own timeouts */
    STORE_PROBES = 2
};

typedef struct {
    Task task;
    Health *health;
    int64_t sent_ms; /* 0 once it is back */
    Error failure;   /* empty unless it last failed */
} Probe;

struct Health {
    Service *service;
    struct event *timer;
    bool draining;
    bool store_was_away;
    size_t probe_count;
    Probe probes[]; /* the store's, then one for each shard */
};

/* NULL if it answers. */
static const char *why_store_is_away(const Health *health)
{
    const int64_t overdue_ms = clock_steady_ms() - health->service->config->store.timeout_ms;
    for (size_t i = 0; i < STORE_PROBES; i++) {
        const Probe *probe = &health->probes[i];
        if (*probe->failure.message)
            return probe->failure.message;
        if (probe->sent_ms && probe->sent_ms < overdue_ms)
            return "the store did not answer in time";
    }
    return NULL;
}

static void log_changes(Health *health)
{
    const char *problem = why_store_is_away(health);
    if (problem && !health->store_was_away)
        log_write(health->service->log, LEVEL_ERROR, "not ready: %s", problem);
    else if (!problem && health->store_was_away)
        log_write(health->service->log, LEVEL_INFO, "the store answers again");
    health->store_was_away = problem != NULL;
}

static void on_return(Job *job)
{
    CONTAINER_OF(job, Probe, task.job)->sent_ms = 0;
}

static void on_shard(Job *job)
{
    job->run = on_return;
    loop_post(CONTAINER_OF(job, Task, job)->loop, job);
}

static void on_store_return(Job *job)
{
    Probe *probe = CONTAINER_OF(job, Probe, task.job);
    probe->sent_ms = 0;
    probe->failure = probe->task.ok ? (Error){0} : probe->task.error;
    if (probe->health->timer)
        log_changes(probe->health);
}

/* What every call needs: the keys, which another daemon may have rotated, a model that holds the
 * configured rate, and the lists that calls are compared with. */
static bool check_reading(Task *task, Db *db, Error *error)
{
    static const VoiceList NEEDED[] = {LIST_WATCHLIST, LIST_STAFF};
    const Service *service = CONTAINER_OF(task, Probe, task)->health->service;
    SharedModel *model =
        keys_check(db, error) ? model_registry_current(service->models, db, error) : NULL;
    bool sound = model && shared_model_holds_rate(model, service->config, error);
    shared_model_release(model);
    for (size_t i = 0; sound && i < COUNT_OF(NEEDED); i++) {
        VoiceSet *set = voice_set_get(service->voice_sets, db, NEEDED[i], TENANT_DEFAULT, error);
        sound = set != NULL;
        voice_set_release(set);
    }
    return sound;
}

static bool check_writing(Task *task, Db *db, Error *error)
{
    (void)task;
    return probe_write(db, error);
}

static void send_probe(Health *health, size_t index)
{
    Service *service = health->service;
    Probe *probe = &health->probes[index];
    probe->sent_ms = clock_steady_ms();
    probe->task.job.run = index < STORE_PROBES ? on_store_return : on_shard;
    if (index < STORE_PROBES)
        store_submit(service->store, index ? LANE_WRITE : LANE_URGENT, &probe->task);
    else
        loop_post(service->shards[index - STORE_PROBES].loop, &probe->task.job);
}

static void on_timer(evutil_socket_t fd, short what, void *context)
{
    (void)fd;
    (void)what;
    Health *health = context;
    log_changes(health);
    for (size_t i = 0; i < health->probe_count; i++)
        if (!health->probes[i].sent_ms)
            send_probe(health, i);
    timer_set(health->timer, clock_steady_ms() + PROBE_MS);
}

Health *health_new(Service *service, Loop *loop, Error *error)
{
    const size_t count = STORE_PROBES + (size_t)service->config->threads;
    Health *health = memory_new(1, sizeof *health + count * sizeof(Probe), error);
    if (!health)
        return NULL;
    *health = (Health){.service = service, .probe_count = count};
    for (size_t i = 0; i < count; i++)
        health->probes[i] = (Probe){
            .task = {.loop = loop, .work = i ? check_writing : check_reading, .scope.shared = true},
            .health = health};
    health->timer = evtimer_new(loop_base(loop), on_timer, health);
    if (!health->timer) {
        error_format(error, "out of memory");
        free(health);
        return NULL;
    }
    timer_set(health->timer, clock_steady_ms() + PROBE_MS);
    return health;
}

void health_stop(Health *health)
{
    if (!health)
        return;
    event_free(health->timer);
    health->timer = NULL;
}

void health_free(Health *health)
{
    free(health);
}

void health_drain(Health *health)
{
    health->draining = true;
}

const char *health_why_stuck(const Health *health)
{
    const int64_t now_ms = clock_steady_ms();
    const int64_t store_ms = STORE_STUCK_MS + 4 * health->service->config->store.timeout_ms;
    for (size_t i = 0; i < health->probe_count; i++) {
        const int64_t sent_ms = health->probes[i].sent_ms;
        if (sent_ms && now_ms - sent_ms > (i < STORE_PROBES ? store_ms : LOOP_STUCK_MS))
            return i < STORE_PROBES ? "the store's threads are stuck" : "an event loop is stuck";
    }
    return NULL;
}

const char *health_why_unready(const Health *health)
{
    if (health->draining)
        return "the daemon is stopping";
    return why_store_is_away(health) ? "the store fails or does not answer; see the log"
                                     : health_why_stuck(health);
}
