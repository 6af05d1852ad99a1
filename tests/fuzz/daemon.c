#include "tests/fuzz/daemon.h"

#include <errno.h>
#include <signal.h>
#include <unistd.h>

#include "common/base/memory.h"
#include "tests/fuzz/fuzz.h"

void fuzz_daemon_start(FuzzDaemon *daemon, const Protocol *protocol)
{
    Error error;
    signal(SIGPIPE, SIG_IGN); /* as timbred does */
    config_init(&daemon->config);
    const char *const settings[][2] = {{"state_dir", "state"},
                                       {"model", "small.model"},
                                       {"threads", "1"},
                                       {"limits.streams", "8"},
                                       {"lockout.duration", "100ms"},
                                       {"lockout.max_duration", "1s"},
                                       {"store.timeout", "10m"},
                                       {"limits.handshake_time", "10m"},
                                       {"audiosocket.wait", "10ms"},
                                       {"retention.audit", "10s"},
                                       {"retention.voiceprints", "10s"}};
    for (size_t i = 0; i < COUNT_OF(settings); i++)
        insist(config_set(&daemon->config, settings[i][0], settings[i][1], &error));
    insist(config_finish(&daemon->config, &error));
    Shard *shard = &daemon->shard;
    insist((shard->service = service_new(&daemon->config, &daemon->quiet, &error)) &&
           (shard->loop = loop_new(&error)));
    ConnectionPool *pool = &daemon->pool;
    *pool = (ConnectionPool){protocol,
                             NULL,
                             shard->service,
                             shard->loop,
                             shard,
                             TAILQ_HEAD_INITIALIZER(pool->admitted),
                             TAILQ_HEAD_INITIALIZER(pool->pending),
                             .pending_limit = 4};
}

static bool renew_token(void *context, Db *db, Error *error)
{
    Token *token = context;
    Credential credential;
    return credential_find(db, token->text, &credential, error) &&
           (credential.id ||
            (credential_revoke(db, TENANT_DEFAULT, "fuzz", error) &&
             credential_create(db, TENANT_DEFAULT, "fuzz", RIGHT_ANY | RIGHT_MEDIA, token, error)));
}

void fuzz_daemon_renew_token(FuzzDaemon *daemon)
{
    insist(store_run(daemon->shard.service->store, LANE_WRITE, renew_token, &daemon->token,
                     &(Error){0}));
}

void fuzz_daemon_converse(FuzzDaemon *daemon, Span out, size_t piece_bytes, Writer *in)
{
    const ConnectionPool *pool = &daemon->pool;
    int ends[2];
    insist(socketpair(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK, 0, ends) == 0);
    connection_start(&daemon->pool, ends[1], &(Address){0}, NULL);
    for (bool open = true; open;) {
        const ssize_t sent = send(ends[0], out.bytes, MIN(out.size, piece_bytes), MSG_NOSIGNAL);
        span_take(&out, (size_t)MAX(sent, 0));
        if (out.size == 0)
            shutdown(ends[0], SHUT_WR);
        event_base_loop(loop_base(pool->loop), sent > 0 ? EVLOOP_NONBLOCK : EVLOOP_ONCE);
        uint8_t bytes[65536];
        ssize_t got;
        while ((got = read(ends[0], bytes, sizeof bytes)) > 0)
            write_bytes(in, bytes, (size_t)got);
        open = got < 0 && errno == EAGAIN;
    }
    close(ends[0]);
    while (pool->service->occupants || pool->pending_count || !TAILQ_EMPTY(&pool->admitted))
        event_base_loop(loop_base(pool->loop), EVLOOP_ONCE);
    insist(pool->service->metrics.live_calls == 0 && pool->service->metrics.connections == 0);
}
