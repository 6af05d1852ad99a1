#include "server/ports.h"

#include <netinet/tcp.h>
#include <semaphore.h>
#include <string.h>
#include <sys/resource.h>
#include <systemd/sd-daemon.h>
#include <unistd.h>

#include "common/base/memory.h"
#include "server/media/audiosocket.h"
#include "server/media/dialects.h"
#include "server/media/media_call.h"
#include "server/transport/http/monitor.h"
#include "server/transport/http/openapi.h"
#include "server/transport/listener.h"
#include "server/transport/protobuf.h"
#include "server/transport/tls.h"

enum {
    RESERVED_FILES = 48, /* for the store, logs, listeners and the metrics port */
    RESERVED_FILES_PER_THREAD = 8,
    METRICS_CONNECTIONS = 24
};

typedef enum {
    ROLE_API,
    ROLE_HTTP,
    ROLE_AUDIOSOCKET,
    ROLE_METRICS,
    ROLE_COUNT
} Role;

static const struct {
    const char *name; /* a socket unit's FileDescriptorName */
    const char *key;
    size_t offset;
    const char *activity; /* for the log */
    const Protocol *protocol;
    bool uses_tls;
    bool takes_media;
} ROLES[ROLE_COUNT] = {
    [ROLE_API] = {"api", "listen", offsetof(Config, listen), "listening", &PROTOBUF_PROTOCOL,
                  .uses_tls = true},
    [ROLE_HTTP] = {"http", "http.listen", offsetof(Config, http.listen), "serving HTTP",
                   &API_PROTOCOL, .uses_tls = true, .takes_media = true},
    [ROLE_AUDIOSOCKET] = {"audiosocket", "audiosocket.listen", offsetof(Config, audiosocket.listen),
                          "taking AudioSocket calls", &AUDIOSOCKET_PROTOCOL, .takes_media = true},
    [ROLE_METRICS] = {"metrics", "metrics.listen", offsetof(Config, metrics.listen),
                      "serving metrics", &MONITOR_PROTOCOL},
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

/* The protocol's own port is never off. */
static bool is_off(Role role, const char *text)
{
    return role != ROLE_API && (!*text || strcasecmp(text, "off") == 0);
}

static const char *setting_of(const Config *config, Role role)
{
    return (const char *)config + ROLES[role].offset;
}

static bool is_served(const Ports *ports, Role role)
{
    return ports->ports[role].fd_count || !is_off(role, setting_of(ports->config, role));
}

static bool read_addresses(Role role, const char *text, Address addresses[ADDRESSES_MAX],
                           size_t *count, Error *error)
{
    *count = 0;
    return is_off(role, text) || addresses_parse(text, addresses, count, error) ||
           error_wrap(error, "%s", ROLES[role].key);
}

bool ports_check_setting(const char *key, const char *value, Error *error)
{
    for (Role role = 0; role < ROLE_COUNT; role++)
        if (strcasecmp(key, ROLES[role].key) == 0)
            return read_addresses(role, value, (Address[ADDRESSES_MAX]){0}, &(size_t){0}, error);
    return strcasecmp(key, "audiosocket.allow") != 0 ||
           allow_list_parse(value, &(AllowList){0}, error) || error_wrap(error, "%s", key);
}

static bool check_exposure(const Config *config, Role role, const Address *address, Error *error)
{
    if (address_is_local(address))
        return true;
    if (ROLES[role].uses_tls && !*config->tls.certificate)
        return error_set(error,
                         "%s is beyond loopback, which needs TLS: set tls.certificate and tls.key",
                         address_text(address).text);
    return role != ROLE_AUDIOSOCKET || strpbrk(config->audiosocket.allow, ".:") ||
           error_set(error,
                     "%s is beyond loopback, and AudioSocket has no authentication: list the "
                     "PBX's addresses in audiosocket.allow",
                     address_text(address).text);
}

bool ports_check(const Config *config, Error *error)
{
    for (Role role = 0; role < ROLE_COUNT; role++) {
        Address addresses[ADDRESSES_MAX];
        size_t count;
        if (!read_addresses(role, setting_of(config, role), addresses, &count, error))
            return false;
        for (size_t i = 0; i < count; i++)
            if (!check_exposure(config, role, &addresses[i], error))
                return false;
    }
    Tls tls = TLS_NONE;
    Media *media = media_new(config, error);
    const bool sound = media && tls_load(&tls, config, error);
    media_free(media);
    tls_clear(&tls);
    return sound;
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

static void fit_limits(Config *config, const Log *log)
{
    struct rlimit files;
    if (getrlimit(RLIMIT_NOFILE, &files) != 0)
        return;
    if (setrlimit(RLIMIT_NOFILE, &(struct rlimit){files.rlim_max, files.rlim_max}) == 0)
        files.rlim_cur = files.rlim_max;
    const int64_t reserved = RESERVED_FILES + RESERVED_FILES_PER_THREAD * config->threads;
    int64_t room = MAX((int64_t)MIN(files.rlim_cur, INT32_MAX) - reserved, 4);
    config->audiosocket.calls = MIN(config->audiosocket.calls, room / 2);
    room -= config->audiosocket.calls;
    const int64_t connections = config->limits.connections;
    if (connections + shares_reserve(connections) + config->limits.handshakes <= room)
        return;
    config->limits.handshakes = MIN(config->limits.handshakes, room / 4);
    room -= config->limits.handshakes;
    config->limits.connections = MIN(connections, MAX(room - shares_reserve(room), 1));
    log_write(log, LEVEL_WARNING, "the limit of %llu open files leaves room for %lld connections",
              (unsigned long long)files.rlim_cur, (long long)config->limits.connections);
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
    fit_limits(config, log);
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
    if (!port->fd_count &&
        !read_addresses(role, setting_of(ports->config, role), addresses, &count, error))
        return false;
    for (; port->fd_count < count; port->fd_count++)
        if (!address_listen(&addresses[port->fd_count], &port->fds[port->fd_count], error))
            return false;
    for (size_t i = 0; i < port->fd_count; i++) {
        Address *address = &addresses[i];
        const int fd = port->fds[i];
        port->fds[i] = -1;
        if (!listeners_add(&port->listeners, fd, address, error) ||
            !check_exposure(ports->config, role, address, error))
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
    for (Role role = 0; role < ROLE_METRICS; role++)
        if (!ROLES[role].takes_media || !board || !switchboard_awaits(board))
            listeners_close(&ports->ports[role].listeners);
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
