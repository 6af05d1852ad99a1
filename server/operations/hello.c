/* The start of a session. */
#include "common/base/memory.h"
#include "server/operations/operations.h"

/* Beyond limits.connections, so that a credential which takes them all can still be revoked. */
enum {
    ADMIN_CONNECTIONS = 4
};

static void welcome(Stream *stream)
{
    Client *client = stream->client;
    Service *service = stream->service;
    if (!client)
        return;
    const int64_t spare =
        credential_is_operator(&stream->caller.credential) ? ADMIN_CONNECTIONS : 0;
    if (shares_take(&service->connections, &stream->caller.credential,
                    service->config->limits.connections + spare, 0) != SHARE_TAKEN) {
        client->hooks->fail(client, CODE(BUSY),
                            "the daemon has its most connections (limits.connections)");
        return;
    }
    client->caller = stream->caller;
    client->hooks->authenticated(client);
}

/* Unknown fields are let through here, so that a later client can offer its version. */
bool serve_hello(Stream *stream, Db *db, Error *error)
{
    const Timbre__V1__Hello *hello = stream->request->hello;
    const Config *config = stream->service->config;
    Credential *credential = &stream->caller.credential;
    if (hello->version == 0)
        return stream_refuse(stream, UNSUPPORTED, error,
                             "the Hello must give a version; this daemon speaks %d", WIRE_VERSION);
    if (!credential_find(db, hello->token, credential, error))
        return false;
    if (!credential->id && throttle_pass(&stream->service->stranger_throttle))
        log_write(stream->service->log, LEVEL_WARNING,
                  "refused a connection with an unknown or revoked token");
    if (!credential->id)
        return stream_refuse(stream, UNAUTHENTICATED, error,
                             "the token is unknown or has been revoked");
    if (hello->bench && credential->tenant != TENANT_BENCH && !credential_is_operator(credential))
        return stream_refuse(stream, FORBIDDEN, error,
                             "a load test needs an admin of the default tenant");
    stream->caller.tenant = hello->bench ? TENANT_BENCH : credential->tenant;
    if (!credential_confirm(db, credential->id, stream->caller.tenant, &(bool){true},
                            &stream->caller.policy, error))
        return false;
    stream->on_commit = welcome;
    Timbre__V1__Rights rights = rights_message(credential->rights);
    Timbre__V1__Welcome message = {
        MESSAGE(welcome),
        .version = MIN(hello->version, (uint32_t)WIRE_VERSION),
        .server_version = (char *)TIMBRE_VERSION,
        .credential = credential->name,
        .tenant = hello->bench ? (char *)BENCH_TENANT_NAME : credential->tenant_name,
        .rights = &rights,
        .max_streams = (uint32_t)config->limits.streams,
        .idle_ms = (uint64_t)config->limits.idle_ms,
    };
    return stream_reply(stream, REPLY(WELCOME, .welcome = &message), error);
}

/* Confirming the credential has already shown that the store answers. */
bool serve_ping(Stream *stream, Db *db, Error *error)
{
    (void)db;
    return stream_reply(stream, REPLY(DONE, .done = EMPTY), error);
}

bool serve_whoami(Stream *stream, Db *db, Error *error)
{
    (void)db;
    Credential *credential = &stream->caller.credential;
    Timbre__V1__Rights rights = rights_message(credential->rights);
    Timbre__V1__Credential message = {MESSAGE(credential), .name = credential->name,
                                      .rights = &rights, .tenant = credential->tenant_name};
    return stream_reply(stream, REPLY(CREDENTIAL, .credential = &message), error);
}
