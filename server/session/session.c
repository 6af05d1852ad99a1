#include "server/session/session.h"

#include "common/base/memory.h"
#include "server/operations/operations.h"

static void abandon(Client *client)
{
    if (!client->closed && client->caller.credential.id)
        shares_give_back(&client->shard->service->connections, &client->caller.credential);
    client->closed = true;
    while (client->stream_count)
        stream_close(LIST_FIRST(&client->streams));
}

static Transport *transport_of(Client *client)
{
    return CONTAINER_OF(client, Session, client)->transport;
}

static void send_reply(Client *client, const Reply *reply)
{
    transport_of(client)->send(transport_of(client), reply);
}

static void fail(Client *client, Code code, const char *message)
{
    if (client->closed)
        return;
    abandon(client);
    client_send_failure(client, 0, code, message);
    transport_of(client)->close(transport_of(client));
}

static void close_if_finished(Client *client)
{
    if (client->closed || client->stream_count)
        return;
    if (client->shard->draining) {
        fail(client, CODE(UNAVAILABLE), "the daemon is stopping");
    } else if (CONTAINER_OF(client, Session, client)->input_ended) {
        abandon(client);
        transport_of(client)->close(transport_of(client));
    }
}

static void progressed(Client *client)
{
    close_if_finished(client);
    if (!client->closed)
        transport_of(client)->wake(transport_of(client));
}

static void authenticated(Client *client)
{
    transport_of(client)->welcomed(transport_of(client));
}

Session *session_new(Shard *shard, Transport *transport, Error *error)
{
    static const ClientHooks HOOKS = {send_reply, progressed, authenticated, fail};
    Session *session = memory_new(1, sizeof *session, error);
    if (!session)
        return NULL;
    *session = (Session){.client = {&HOOKS, .shard = shard}, .transport = transport};
    LIST_INSERT_HEAD(&shard->clients, &session->client, link);
    return session;
}

void session_free(Session *session)
{
    if (!session)
        return;
    abandon(&session->client);
    arena_clear(&session->held.arena);
    snapshot_release(session->client.snapshot);
    LIST_REMOVE(&session->client, link);
    free(session->client.stream_slots);
    free(session);
}

size_t session_message_limit(const Session *session)
{
    return session->client.caller.credential.id ? WIRE_MAX_BYTES : WIRE_MAX_HELLO_BYTES;
}

bool session_has_streams(const Session *session)
{
    return session->client.stream_count > 0;
}

void session_fail(Session *session, Code code, const char *format, ...)
{
    Error why;
    ERROR_FORMAT_REST(&why, format);
    fail(&session->client, code, why.message);
}

void session_end_input(Session *session)
{
    session->input_ended = true;
    for (Stream *stream = LIST_FIRST(&session->client.streams), *next; stream; stream = next) {
        next = LIST_NEXT(stream, link);
        if (stream->awaits_input)
            stream_fail(stream, CODE(OUT_OF_ORDER),
                        "the connection was closed before the call's purpose and End");
    }
    close_if_finished(&session->client);
}

void sessions_revoke(Shard *shard, int64_t credential)
{
    for (Client *client = LIST_FIRST(&shard->clients); client; client = LIST_NEXT(client, link))
        if (client->caller.credential.id == credential)
            client->hooks->fail(client, CODE(UNAUTHENTICATED), "the credential has been revoked");
}

void sessions_drain(Shard *shard, int64_t at_once)
{
    shard->draining = true;
    for (Client *client = LIST_FIRST(&shard->clients); client; client = LIST_NEXT(client, link)) {
        if (at_once || !client->stream_count)
            client->hooks->fail(client, CODE(UNAVAILABLE), "the daemon is stopping");
        else if (client->caller.credential.id)
            client_send(client, 0, REPLY(DRAINING, .draining = EMPTY));
    }
}
