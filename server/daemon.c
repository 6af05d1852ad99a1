#include "server/daemon.h"

#include <signal.h>

#include "common/base/clock.h"
#include "common/base/memory.h"
#include "server/port_roles.h"
#include "server/ports.h"
#include "server/session/session.h"
#include "server/supervisor.h"
#include "server/upkeep.h"

enum {
    DRAIN_POLL_MS = 10
};

static const int SIGNALS[] = {SIGTERM, SIGINT, SIGHUP};

typedef struct {
    const Launch *launch;
    Config config; /* as read */
    Config fitted; /* as in force */
    Log log;
    Loop *loop; /* the main thread's: signals and listeners */
    Service *service;
    Upkeep *upkeep;
    Ports *ports;
    Health *health;
    Watchdog watchdog;
    struct event *signals[COUNT_OF(SIGNALS)];
    struct event *drain_timer;
    int64_t drain_until_ms; /* 0 while serving */
    Task reload;
    bool reloading;
    bool reload_again;
} Daemon;

bool daemon_check(const Config *config, Error *error)
{
    Span file = {0};
    SharedModel *model =
        ports_check(config, error) ? shared_model_read(config, &file, error) : NULL;
    const bool sound = model != NULL;
    shared_model_release(model);
    free((void *)file.bytes);
    return sound;
}

static bool apply_reload(Daemon *daemon, Unapplied *unapplied, Error *error)
{
    Service *service = daemon->service;
    Config read;
    if (!store_renew_admin_token(service->store, error))
        return false;
    sem_post(&service->upkeep_due);
    if (!launch_configure(daemon->launch, &read, error))
        return false;
    const char *key;
    for (size_t index = 0; (key = config_next_needing_restart(&daemon->config, &read, &index));) {
        log_write(&daemon->log, LEVEL_WARNING, "%s has changed, which takes a restart", key);
        unapplied->keys[unapplied->count++] = key;
    }
    daemon->log.level = (Level)read.log_level;
    read.policy = daemon->config.policy;
    snprintf(read.state_dir, sizeof read.state_dir, "%s", daemon->config.state_dir);
    return ports_reload(daemon->ports, &read, error) &&
           model_registry_publish(service->models, service->store, &read, &daemon->log, error);
}

/* What cannot be loaded leaves the old in force. */
static bool reload(void *context, Unapplied *unapplied, Error *error)
{
    Daemon *daemon = context;
    const bool reloaded = apply_reload(daemon, unapplied, error);
    if (reloaded)
        log_write(&daemon->log, LEVEL_INFO, "reloaded");
    else
        log_write(&daemon->log, LEVEL_ERROR, "the reload failed: %s", error->message);
    return reloaded;
}

static bool reload_task(Task *task, Db *db, Error *error)
{
    (void)db;
    return reload(CONTAINER_OF(task, Daemon, reload), &(Unapplied){0}, error);
}

static void start_reload(Daemon *daemon)
{
    daemon->reload_again = daemon->reloading;
    if (daemon->reloading || daemon->drain_until_ms)
        return;
    daemon->reloading = true;
    supervisor_reloading();
    store_submit(daemon->service->store, LANE_BACKGROUND, &daemon->reload);
}

static void reload_over(Job *job)
{
    Daemon *daemon = CONTAINER_OF(job, Daemon, reload.job);
    daemon->reloading = false;
    if (daemon->reload_again)
        start_reload(daemon);
    else if (!daemon->drain_until_ms)
        supervisor_ready();
}

static void drain(Daemon *daemon, bool at_once)
{
    Error error;
    if (!service_visit(daemon->service, sessions_drain, at_once, &error))
        log_write(&daemon->log, LEVEL_ERROR, "cannot drain: %s", error.message);
}

static void on_drain_timer(evutil_socket_t fd, short what, void *context)
{
    (void)fd;
    (void)what;
    Daemon *daemon = context;
    const int64_t now_ms = clock_steady_ms();
    if (!daemon->service->occupants && !daemon->reloading) {
        event_base_loopbreak(loop_base(daemon->loop));
        return;
    }
    ports_drain(daemon->ports);
    if (now_ms >= daemon->drain_until_ms)
        drain(daemon, true);
    timer_set(daemon->drain_timer, now_ms + DRAIN_POLL_MS);
}

/* A second signal ends the calls that are left. */
static void start_drain(Daemon *daemon)
{
    const int64_t now_ms = clock_steady_ms();
    if (daemon->drain_until_ms) {
        daemon->drain_until_ms = now_ms;
        return;
    }
    daemon->drain_until_ms = now_ms + daemon->config.limits.drain_ms;
    supervisor_stopping(daemon->config.limits.drain_ms);
    health_drain(daemon->health);
    ports_drain(daemon->ports);
    drain(daemon, false);
    log_write(&daemon->log, LEVEL_INFO, "stopping once the open calls (%lld) are over",
              (long long)daemon->service->metrics.live_calls);
    timer_set(daemon->drain_timer, now_ms);
}

static void on_signal(evutil_socket_t number, short what, void *context)
{
    (void)what;
    if (number == SIGHUP)
        start_reload(context);
    else
        start_drain(context);
}

static bool catch_signals(Daemon *daemon, Error *error)
{
    struct event_base *base = loop_base(daemon->loop);
    bool caught = (daemon->drain_timer = evtimer_new(base, on_drain_timer, daemon));
    for (size_t i = 0; caught && i < COUNT_OF(SIGNALS); i++)
        caught = (daemon->signals[i] = evsignal_new(base, SIGNALS[i], on_signal, daemon)) &&
                 evsignal_add(daemon->signals[i], NULL) == 0;
    return caught || error_set(error, "cannot catch signals");
}

static bool start(Daemon *daemon, Error *error)
{
    log_init(&daemon->log, (Level)daemon->config.log_level);
    daemon->fitted = daemon->config;
    if (!ports_check(&daemon->config, error) ||
        !(daemon->ports = ports_new(&daemon->fitted, &daemon->log, error)) ||
        !(daemon->loop = loop_new(error)) || !catch_signals(daemon, error) ||
        !(daemon->service = service_new(&daemon->fitted, &daemon->log, error)) ||
        !(daemon->upkeep = upkeep_start(daemon->service, error)) ||
        !(daemon->health = health_new(daemon->service, daemon->loop, error)))
        return false;
    daemon->reload = (Task){.job.run = reload_over, .loop = daemon->loop, .work = reload_task};
    daemon->service->reload = reload;
    daemon->service->reload_context = daemon;
    return ports_open(daemon->ports, daemon->service, daemon->health, daemon->loop, error) &&
           watchdog_start(&daemon->watchdog, daemon->health, &daemon->log, daemon->loop, error);
}

static void stop(Daemon *daemon)
{
    watchdog_stop(&daemon->watchdog);
    health_stop(daemon->health);
    ports_free(daemon->ports);
    upkeep_stop(daemon->upkeep);
    service_free(daemon->service);
    for (size_t i = 0; i < COUNT_OF(SIGNALS); i++)
        if (daemon->signals[i])
            event_free(daemon->signals[i]);
    if (daemon->drain_timer)
        event_free(daemon->drain_timer);
    loop_free(daemon->loop);
    health_free(daemon->health);
}

bool daemon_run(const Launch *launch, const Config *config, Error *error)
{
    Daemon daemon = {.launch = launch, .config = *config};
    const bool started = start(&daemon, error);
    if (started) {
        log_write(&daemon.log, LEVEL_INFO, "timbred %s is ready", TIMBRE_VERSION);
        supervisor_ready();
        event_base_dispatch(loop_base(daemon.loop));
    }
    stop(&daemon);
    if (started)
        log_write(&daemon.log, LEVEL_INFO, "stopped");
    return started;
}
