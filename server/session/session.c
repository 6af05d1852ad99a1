/* A session's life, and what it sends. dispatch.c has what it receives. */
#include <string.h>

#include "common/base/memory.h"
#include "server/session/stream.h"

enum {
    SHORT_FRAME_BYTES = 1024 /* holds a failure, a progress report or a welcome */
};

void parcel_clear(Parcel *parcel)
{
    memory_wipe_free(parcel->space, parcel->space_bytes);
    *parcel = (Parcel){0};
}

Session *session_new(Shard *shard, Transport *transport, Error *error)
{
    Session *session = memory_new(1, sizeof *session, error);
    if (!session)
        return NULL;
    session->shard = shard;
    session->transport = transport;
    LIST_INSERT_HEAD(&shard->sessions, session, link);
    return session;
}

static void abandon(Session *session)
{
    if (!session->closed && session->caller.credential.id)
        session->shard->service->metrics.connections--;
    session->closed = true;
    while (session->stream_count)
        stream_close(LIST_FIRST(&session->streams));
}

void session_free(Session *session)
{
    if (!session)
        return;
    abandon(session);
    parcel_clear(&session->held);
    snapshot_release(session->snapshot);
    LIST_REMOVE(session, link);
    free(session->shortcuts);
    free(session);
}

size_t session_message_limit(const Session *session)
{
    return session->caller.credential.id ? WIRE_MAX_BYTES : WIRE_MAX_HELLO_BYTES;
}

bool session_has_streams(const Session *session)
{
    return session->stream_count > 0;
}

void session_send(Session *session, uint64_t stream, Reply *reply)
{
    uint8_t frame[SHORT_FRAME_BYTES];
    reply->stream = stream;
    const size_t size = wire_frame_bytes(&reply->base);
    if (size > sizeof frame)
        abort();
    wire_write_frame(&reply->base, frame);
    session->transport->send(session->transport, (Span){frame, size});
}

void session_send_failure(Session *session, uint64_t stream, Code code, const char *message)
{
    Service *service = session->shard->service;
    char text[sizeof(Error)]; /* a message that was cut short may end inside a character */
    snprintf(text, sizeof text, "%.*s", (int)wire_text_span(message), message);
    Timbre__V1__Failure failure = {
        MESSAGE(failure),
        .code = code,
        .message = text,
        .retryable = code == CODE(BUSY) || code == CODE(UNAVAILABLE),
        .closing = session->closed,
    };
    metrics_count_failure(&service->metrics, (int)code);
    log_write(service->log, LEVEL_DEBUG, "refused a request: %s",
              wire_label(&timbre__v1__code__descriptor, (int)code).text);
    session_send(session, stream, REPLY(FAILURE, .failure = &failure));
}

void session_fail(Session *session, Code code, const char *format, ...)
{
    if (session->closed)
        return;
    Error why;
    ERROR_FORMAT_REST(&why, format);
    abandon(session);
    session_send_failure(session, 0, code, why.message);
    session->transport->close(session->transport);
}

static void close_if_finished(Session *session)
{
    if (session->closed || session->stream_count)
        return;
    if (session->shard->draining) {
        session_fail(session, CODE(UNAVAILABLE), "the daemon is stopping");
    } else if (session->input_ended) {
        abandon(session);
        session->transport->close(session->transport);
    }
}

void session_notice(Session *session)
{
    close_if_finished(session);
    if (!session->closed)
        session->transport->wake(session->transport);
}

void session_end_input(Session *session)
{
    session->input_ended = true;
    for (Stream *stream = LIST_FIRST(&session->streams), *next; stream; stream = next) {
        next = LIST_NEXT(stream, link);
        if (stream->awaits_input)
            stream_fail(stream, CODE(OUT_OF_ORDER),
                        "the connection was closed before the call's purpose and End");
    }
    close_if_finished(session);
}

void sessions_revoke(Shard *shard, int64_t credential)
{
    for (Session *session = LIST_FIRST(&shard->sessions); session;
         session = LIST_NEXT(session, link))
        if (session->caller.credential.id == credential)
            session_fail(session, CODE(UNAUTHENTICATED), "the credential has been revoked");
}

void sessions_drain(Shard *shard, int64_t at_once)
{
    shard->draining = true;
    for (Session *session = LIST_FIRST(&shard->sessions); session;
         session = LIST_NEXT(session, link)) {
        if (at_once || !session->stream_count)
            session_fail(session, CODE(UNAVAILABLE), "the daemon is stopping");
        else if (session->caller.credential.id)
            session_send(session, 0, REPLY(DRAINING, .draining = EMPTY));
    }
}
