#include "server/ports.h"

#include <semaphore.h>
#include <string.h>
#include <systemd/sd-daemon.h>
#include <unistd.h>

#include "common/base/memory.h"
#include "server/file_limit.h"
#include "server/media/dialects.h"
#include "server/media/media_call.h"
#include "server/port_roles.h"
#include "server/transport/http/openapi.h"
#include "server/transport/listener.h"
#include "server/transport/tls.h"

enum {
    METRICS_CONNECTIONS = 24
};

typedef struct {
    int fds[ADDRESSES_MAX]; /* until the listeners take them */
    size_t fd_count;
    Listeners listeners;
} Port;

struct Ports {
    Config *config;
    Service *service;
    Media *media;
    ApiSite site;
    Tls tls;
    Port ports[ROLE_COUNT];
    ConnectionPool pools[]; /* config->threads for each role */
};

static ConnectionPool *pools_of(Ports *ports, Role role)
{
    return &ports->pools[role * ports->config->threads];
}

static bool is_served(const Ports *ports, Role role)
{
    return ports->ports[role].fd_count || role_is_on(ports->config, role);
}

static bool inherit_socket(Ports *ports, int fd, const char *name, Error *error)
{
    Role role = 0;
    while (role < ROLE_COUNT && strcmp(ROLES[role].name, name) != 0)
        role++;
    if (role == ROLE_COUNT)
        return error_set(error,
                         "systemd passed a socket named \"%s\"; its FileDescriptorName must be "
                         "api, http, audiosocket or metrics",
                         name);
    if (sd_is_socket(fd, AF_UNSPEC, SOCK_STREAM, 1) <= 0)
        return error_set(error, "the socket \"%s\" needs ListenStream, and Accept=no", name);
    Port *port = &ports->ports[role];
    if (port->fd_count == ADDRESSES_MAX)
        return error_set(error, "there are more than %d sockets named %s", ADDRESSES_MAX, name);
    port->fds[port->fd_count++] = fd;
    return true;
}

static bool inherit_sockets(Ports *ports, Error *error)
{
    char **names = NULL;
    const int count = sd_listen_fds_with_names(1, &names);
    bool sound = count >= 0 ||
                 error_set(error, "cannot take the sockets from systemd: %s", strerror(-count));
    for (int i = 0; i < count; i++) {
        sound = sound && inherit_socket(ports, SD_LISTEN_FDS_START + i, names[i], error);
        free(names[i]);
    }
    free(names);
    return sound;
}

Ports *ports_new(Config *config, const Log *log, Error *error)
{
    const size_t threads = (size_t)config->threads;
    Ports *ports =
        memory_new(1, sizeof *ports + ROLE_COUNT * threads * sizeof *ports->pools, error);
    if (!ports)
        return NULL;
    Media *media = media_new(config, error);
    *ports = (Ports){config, .media = media, .site = {openapi_document(error), MEDIA_ROUTES, media},
                     .tls = TLS_NONE};
    if (!media || !ports->site.openapi || !inherit_sockets(ports, error) ||
        !tls_load(&ports->tls, config, error)) {
        ports_free(ports);
        return NULL;
    }
    if (!is_served(ports, ROLE_HTTP) && !is_served(ports, ROLE_AUDIOSOCKET))
        config->audiosocket.calls = 0;
    file_limit_fit(config, log);
    return ports;
}

/* Two ports share limits.handshakes. AudioSocket's own limit is audiosocket.calls. */
static size_t pending_limit(const Ports *ports, Role role)
{
    const Config *config = ports->config;
    const int64_t pools = config->threads * (1 + is_served(ports, ROLE_HTTP));
    return role == ROLE_METRICS       ? METRICS_CONNECTIONS
           : role == ROLE_AUDIOSOCKET ? SIZE_MAX
                                      : (size_t)MAX(config->limits.handshakes / pools, 1);
}

/* The metrics port has one pool, on the main loop. */
static void make_pools(Ports *ports, Role role, Health *health, Loop *loop)
{
    const Config *config = ports->config;
    void *const contexts[ROLE_COUNT] = {
        [ROLE_HTTP] = &ports->site, [ROLE_AUDIOSOCKET] = ports->media, [ROLE_METRICS] = health};
    Listeners *listeners = &ports->ports[role].listeners;
    *listeners =
        (Listeners){loop, pools_of(ports, role), role == ROLE_METRICS ? 1 : (size_t)config->threads,
                    .tls = ROLES[role].uses_tls && *config->tls.certificate ? &ports->tls : NULL};
    for (size_t i = 0; i < listeners->pool_count; i++) {
        ConnectionPool *pool = &listeners->pools[i];
        Shard *shard = role == ROLE_METRICS ? NULL : &ports->service->shards[i];
        *pool = (ConnectionPool){ROLES[role].protocol,
                                 contexts[role],
                                 ports->service,
                                 shard ? shard->loop : loop,
                                 shard,
                                 TAILQ_HEAD_INITIALIZER(pool->admitted),
                                 TAILQ_HEAD_INITIALIZER(pool->pending),
                                 .pending_limit = pending_limit(ports, role)};
    }
}

/* Fills in the cluster's settings that were left empty. */
static void name_node(Config *config, Role role, const Address *address)
{
    if (address->storage.ss_family == AF_UNIX)
        return;
    const AddressText name = address_public_text(address);
    if (role == ROLE_API && !*config->cluster.address)
        snprintf(config->cluster.address, sizeof config->cluster.address, "%s", name.text);
    if (role == ROLE_HTTP && !*config->cluster.url)
        snprintf(config->cluster.url, sizeof config->cluster.url, "%s://%s",
                 *config->tls.certificate ? "https" : "http", name.text);
}

static bool open_port(Ports *ports, Role role, Error *error)
{
    Port *port = &ports->ports[role];
    Address addresses[ADDRESSES_MAX];
    size_t count = 0;
    if (!port->fd_count && !role_addresses(ports->config, role, addresses, &count, error))
        return false;
    for (; port->fd_count < count; port->fd_count++)
        if (!address_listen(&addresses[port->fd_count], &port->fds[port->fd_count], error))
            return false;
    for (size_t i = 0; i < port->fd_count; i++) {
        Address *address = &addresses[i];
        const int fd = port->fds[i];
        port->fds[i] = -1;
        if (!listeners_add(&port->listeners, fd, address, error) ||
            !role_check_exposure(ports->config, role, address, error))
            return false;
        name_node(ports->config, role, address);
        log_write(ports->service->log, LEVEL_INFO, "%s on %s%s", ROLES[role].activity,
                  address_text(address).text,
                  port->listeners.tls && address->storage.ss_family != AF_UNIX ? " with TLS" : "");
    }
    return true;
}

bool ports_open(Ports *ports, Service *service, Health *health, Loop *loop, Error *error)
{
    if (ports->config->audiosocket.calls && !(service->switchboard = switchboard_new(error)))
        return false;
    ports->service = service;
    service->metrics.certificate_expiry_seconds = ports->tls.expiry_seconds;
    for (Role role = 0; role < ROLE_COUNT; role++)
        make_pools(ports, role, health, loop);
    for (Role role = 0; role < ROLE_COUNT; role++)
        if (!open_port(ports, role, error))
            return false;
    return true;
}

void ports_drain(Ports *ports)
{
    const Switchboard *board = ports->service->switchboard;
    for (Role role = 0; role < ROLE_METRICS; role++) {
        Listeners *listeners = &ports->ports[role].listeners;
        if (!listeners->newest || (ROLES[role].takes_media && board && switchboard_awaits(board)))
            continue;
        listeners_close(listeners);
        /* A browser opens connections ahead of need, and they have no session to close them. */
        for (size_t i = 0; role == ROLE_HTTP && i < listeners->pool_count; i++)
            connections_dismiss_pending(&listeners->pools[i]);
    }
}

bool ports_reload(Ports *ports, const Config *config, Error *error)
{
    if (!*config->tls.certificate != !*ports->config->tls.certificate)
        return error_set(error, "turning TLS on or off takes a restart");
    const bool loaded = tls_load(&ports->tls, config, error);
    ports->service->metrics.certificate_expiry_seconds = ports->tls.expiry_seconds;
    return loaded;
}

typedef struct {
    Job job;
    Ports *ports;
    int64_t shard;
    sem_t done;
} Cleanup;

static void clear_shard(Job *job)
{
    Cleanup *cleanup = CONTAINER_OF(job, Cleanup, job);
    Ports *ports = cleanup->ports;
    for (Role role = 0; role < ROLE_METRICS; role++)
        connections_clear(&pools_of(ports, role)[cleanup->shard]);
    media_clear(ports->media, &ports->service->shards[cleanup->shard]);
    sem_post(&cleanup->done);
}

void ports_free(Ports *ports)
{
    if (!ports)
        return;
    for (Port *port = ports->ports; port < ports->ports + ROLE_COUNT; port++) {
        listeners_close(&port->listeners);
        for (size_t i = 0; i < port->fd_count; i++)
            if (port->fds[i] >= 0)
                close(port->fds[i]);
    }
    connections_clear(pools_of(ports, ROLE_METRICS));
    for (int64_t i = 0; ports->service && i < ports->config->threads; i++) {
        Cleanup cleanup = {.job.run = clear_shard, .ports = ports, .shard = i};
        sem_init(&cleanup.done, 0, 0);
        loop_post(ports->service->shards[i].loop, &cleanup.job);
        TEMP_FAILURE_RETRY(sem_wait(&cleanup.done));
        sem_destroy(&cleanup.done);
    }
    if (ports->service)
        switchboard_free(ports->service->switchboard);
    tls_clear(&ports->tls);
    media_free(ports->media);
    free(ports->site.openapi);
    free(ports);
}
