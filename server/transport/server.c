#include "server/transport/server.h"

#include <netinet/in.h>
#include <netinet/tcp.h>
#include <pthread.h>
#include <sys/resource.h>
#include <unistd.h>

#include "common/base/memory.h"
#include "server/transport/connection.h"
#include "server/transport/listener.h"
#include "server/transport/tls.h"

enum {
    RESERVED_FILES = 48, /* for the store, logs and listeners; and for each thread: */
    RESERVED_FILES_PER_THREAD = 8
};

struct Server {
    Service *service;
    Listeners listeners;
    pthread_mutex_t mutex;
    SSL_CTX *tls; /* under the mutex; NULL without a certificate */
    size_t accepted;
    Lobby lobbies[];
};

static bool check_exposure(const Config *config, const Address *address, Error *error)
{
    return address_is_local(address) || *config->tls.certificate ||
           error_set(error,
                     "%s is beyond loopback, which needs TLS: set tls.certificate and tls.key",
                     address_text(address).text);
}

static bool read_addresses(const Config *config, Address addresses[ADDRESSES_MAX], size_t *count,
                           Error *error)
{
    if (!addresses_parse(config->listen, addresses, count, error))
        return error_wrap(error, "listen");
    for (size_t i = 0; i < *count; i++)
        if (!check_exposure(config, &addresses[i], error))
            return false;
    return true;
}

bool server_check(const Config *config, Error *error)
{
    Address addresses[ADDRESSES_MAX];
    size_t count;
    SSL_CTX *tls;
    if (!read_addresses(config, addresses, &count, error) || !tls_context_new(config, &tls, error))
        return false;
    SSL_CTX_free(tls);
    return true;
}

void server_fit_limits(Config *config, const Log *log)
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
    if (config->limits.connections + config->limits.handshakes <= room)
        return;
    config->limits.handshakes = MIN(config->limits.handshakes, room / 4);
    config->limits.connections = MIN(config->limits.connections, room - config->limits.handshakes);
    log_write(log, LEVEL_WARNING, "the limit of %llu open files leaves room for %lld connections",
              (unsigned long long)files.rlim_cur, (long long)config->limits.connections);
}

static void accept_client(void *context, int fd, const Address *peer)
{
    Server *server = context;
    const Config *config = server->service->config;
    const bool tcp = peer->storage.ss_family != AF_UNIX, secure = tcp && *config->tls.certificate;
    if (tcp)
        setsockopt(fd, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int));
    pthread_mutex_lock(&server->mutex);
    SSL *tls = secure ? SSL_new(server->tls) : NULL;
    pthread_mutex_unlock(&server->mutex);
    if (secure && !tls)
        close(fd);
    else
        connection_start(&server->lobbies[server->accepted++ % (size_t)config->threads], fd, tls);
}

Server *server_new(Service *service, Loop *loop, Error *error)
{
    const Config *config = service->config;
    Server *server = memory_new(1, sizeof *server + (size_t)config->threads * sizeof(Lobby), error);
    if (!server)
        return NULL;
    *server = (Server){.service = service,
                       .listeners = {loop, service->log, accept_client, .context = server},
                       .mutex = PTHREAD_MUTEX_INITIALIZER};
    for (int64_t i = 0; i < config->threads; i++) {
        Lobby *lobby = &server->lobbies[i];
        *lobby = (Lobby){.shard = &service->shards[i],
                         .limit = (size_t)MAX(config->limits.handshakes / config->threads, 1)};
        TAILQ_INIT(&lobby->waiting);
    }
    if (tls_context_new(config, &server->tls, error))
        return server;
    free(server);
    return NULL;
}

void server_free(Server *server)
{
    if (!server)
        return;
    server_stop_listening(server);
    SSL_CTX_free(server->tls);
    free(server);
}

bool server_adopt(Server *server, int fd, Error *error)
{
    const Service *service = server->service;
    Address address;
    if (!listeners_add(&server->listeners, fd, &address, error) ||
        !check_exposure(service->config, &address, error))
        return false;
    log_write(service->log, LEVEL_INFO, "listening on %s%s", address_text(&address).text,
              *service->config->tls.certificate && address.storage.ss_family != AF_UNIX
                  ? " with TLS"
                  : "");
    return true;
}

void server_stop_listening(Server *server)
{
    listeners_close(&server->listeners);
}

bool server_reload(Server *server, const Config *config, Error *error)
{
    SSL_CTX *tls;
    if (!*config->tls.certificate != !*server->service->config->tls.certificate)
        return error_set(error, "turning TLS on or off takes a restart");
    if (!tls_context_new(config, &tls, error))
        return false;
    pthread_mutex_lock(&server->mutex);
    SSL_CTX_free(server->tls); /* connections that use it keep it alive */
    server->tls = tls;
    pthread_mutex_unlock(&server->mutex);
    return true;
}
