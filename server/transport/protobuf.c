#include "server/transport/protobuf.h"

#include <string.h>

#include "common/base/clock.h"
#include "common/base/memory.h"
#include "server/session/dispatch.h"

enum {
    STACK_SPACE_BYTES = 8192
};

typedef struct {
    Connection connection;
    Transport transport;
    Session *session;
    size_t skipping;    /* what is left of an oversized frame */
    int64_t active_ms;  /* when a frame last came or went */
    int64_t partial_ms; /* when the unfinished frame began, or 0 */
} Protobuf;

/* A live call's packets, which are most messages, are decoded on the stack. */
static void deliver(Session *session, Span message)
{
    const ProtobufCMessageDescriptor *type = &timbre__v1__client_message__descriptor;
    const size_t space_bytes = wire_space_bytes(type, message.size);
    max_align_t stack[STACK_SPACE_BYTES / sizeof(max_align_t)];
    Error error;
    void *space = space_bytes <= sizeof stack ? stack : memory_new(space_bytes, 1, &error);
    const ProtobufCMessage *request =
        space ? wire_decode(type, message.bytes, message.size, space, space_bytes, &error) : NULL;
    if (request)
        session_receive(session, (const Request *)request);
    else
        session_refuse(session, wire_peek_stream(message.bytes, message.size),
                       space ? CODE(MALFORMED) : CODE(BUSY), error.message);
    if (space != stack)
        memory_wipe_free(space, space_bytes);
    else if (!request || ((const Request *)request)->body_case != REQUEST(AUDIO))
        explicit_bzero(space, space_bytes); /* it may hold a token */
}

static void refuse_oversized(Session *session, size_t size, Span start)
{
    Error why;
    error_format(
        &why, "a message of %zu bytes is over the limit of %zu%s", size,
        session_message_limit(session),
        session->greeted
            ? ""
            : "; this port expects Timbre's protocol, without TLS unless it has a certificate");
    session_refuse(session, wire_peek_stream(start.bytes, start.size), CODE(TOO_LARGE),
                   why.message);
}

/* False if the frame is not all there. */
static bool take_frame(Protobuf *protobuf, Span *input)
{
    if (!protobuf->skipping) {
        if (input->size < WIRE_HEADER_BYTES)
            return false;
        Span rest = *input;
        const size_t size = wire_message_bytes(span_take(&rest, WIRE_HEADER_BYTES).bytes);
        if (size > session_message_limit(protobuf->session))
            refuse_oversized(protobuf->session, size, rest);
        else if (size <= rest.size)
            deliver(protobuf->session, span_take(&rest, size));
        else
            return false;
        protobuf->skipping = WIRE_HEADER_BYTES + size;
    }
    protobuf->skipping -= span_take(input, protobuf->skipping).size;
    return !protobuf->skipping;
}

static bool receive(Connection *connection, Span *input)
{
    Protobuf *protobuf = (Protobuf *)connection;
    const int64_t now_ms = clock_steady_ms();
    bool ready;
    while ((ready = session_ready(protobuf->session) && !connection->backlog_ms) &&
           take_frame(protobuf, input)) {
        protobuf->active_ms = now_ms;
        protobuf->partial_ms = 0;
    }
    if (!ready || connection->channel.at_end || !(input->size || protobuf->skipping))
        protobuf->partial_ms = 0;
    else if (!protobuf->partial_ms)
        protobuf->partial_ms = now_ms;
    return ready;
}

static void end_input(Connection *connection)
{
    session_end_input(((Protobuf *)connection)->session);
}

static Deadline deadline(Connection *connection)
{
    const Protobuf *protobuf = (Protobuf *)connection;
    if (protobuf->partial_ms)
        return (Deadline){protobuf->partial_ms + connection->config->limits.frame_ms,
                          "a frame did not arrive in time (limits.frame_time)"};
    if (session_has_streams(protobuf->session))
        return DEADLINE_NONE;
    return (Deadline){protobuf->active_ms + connection->config->limits.idle_ms,
                      "the connection is idle (limits.idle_time)"};
}

static void fail(Connection *connection, Code code, const char *why)
{
    Session *session = ((Protobuf *)connection)->session;
    if (code == CODE(TIMEOUT) && !connection->admitted && session_has_streams(session))
        session_fail(session, CODE(UNAVAILABLE), "the store did not answer in time");
    else
        session_fail(session, code, "%s", why);
}

static void send_reply(Transport *transport, const Reply *reply)
{
    Protobuf *protobuf = CONTAINER_OF(transport, Protobuf, transport);
    const size_t size = wire_frame_bytes(&reply->base);
    uint8_t *frame = malloc(size);
    if (!frame) {
        connection_close(&protobuf->connection);
        return;
    }
    wire_write_frame(&reply->base, frame);
    protobuf->active_ms = clock_steady_ms();
    connection_send(&protobuf->connection, (Span){frame, size});
    memory_wipe_free(frame, size);
}

/* The last stream's end also starts the idle deadline. */
static void wake(Transport *transport)
{
    Protobuf *protobuf = CONTAINER_OF(transport, Protobuf, transport);
    const Channel *channel = &protobuf->connection.channel;
    if (channel->paused || channel->at_end || !session_has_streams(protobuf->session))
        connection_wake(&protobuf->connection);
}

static void welcomed(Transport *transport)
{
    connection_admit(&CONTAINER_OF(transport, Protobuf, transport)->connection);
}

static void close_connection(Transport *transport)
{
    connection_close(&CONTAINER_OF(transport, Protobuf, transport)->connection);
}

static bool start(Connection *connection)
{
    Protobuf *protobuf = (Protobuf *)connection;
    protobuf->transport = (Transport){send_reply, wake, welcomed, .close = close_connection};
    connection->channel.footprint = &protobuf->transport.footprint;
    protobuf->session = session_new(connection->pool->shard, &protobuf->transport, &(Error){0});
    return protobuf->session != NULL;
}

static void destroy(Connection *connection)
{
    session_free(((Protobuf *)connection)->session);
}

const Protocol PROTOBUF_PROTOCOL = {sizeof(Protobuf), true,     NULL, start,  receive,
                                    end_input,        deadline, fail, destroy};
