#include "server/transport/deframer.h"

#include <string.h>

#include "common/base/memory.h"

enum {
    PEEK_BYTES = 11, /* enough of a message to tell its stream */
    STACK_SPACE_BYTES = 8192
};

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

void deframer_keep(Deframer *deframer, Span *fresh, Session *session)
{
    if (fresh->size && evbuffer_add(deframer->input, fresh->bytes, fresh->size) != 0)
        session_fail(session, CODE(BUSY), "out of memory");
    else
        deframer->buffered += fresh->size;
    fresh->size = 0;
}

size_t deframer_drop(Deframer *deframer, size_t size)
{
    size = MIN(size, deframer->buffered);
    evbuffer_drain(deframer->input, size);
    deframer->buffered -= size;
    return size;
}

bool deframer_is_midway(const Deframer *deframer)
{
    return deframer->skipping || deframer->buffered;
}

static bool deliver_fresh(Span *fresh, Session *session)
{
    if (fresh->size < WIRE_HEADER_BYTES)
        return false;
    const Span message = {fresh->bytes + WIRE_HEADER_BYTES, wire_message_bytes(fresh->bytes)};
    if (message.size > MIN(fresh->size - WIRE_HEADER_BYTES, session_message_limit(session)))
        return false;
    *fresh = (Span){message.bytes + message.size, fresh->size - WIRE_HEADER_BYTES - message.size};
    deliver(session, message);
    return true;
}

static bool deliver_buffered(Deframer *deframer, Session *session)
{
    uint8_t start[WIRE_HEADER_BYTES + PEEK_BYTES];
    const ssize_t peeked = evbuffer_copyout(deframer->input, start, sizeof start);
    if (peeked < WIRE_HEADER_BYTES)
        return false;
    const size_t size = wire_message_bytes(start), frame_bytes = WIRE_HEADER_BYTES + size;
    if (size > session_message_limit(session)) {
        deframer->skipping = frame_bytes;
        refuse_oversized(session, size,
                         (Span){start + WIRE_HEADER_BYTES, (size_t)peeked - WIRE_HEADER_BYTES});
        return true;
    }
    if (deframer->buffered < frame_bytes)
        return false;
    const uint8_t *frame = evbuffer_pullup(deframer->input, (ssize_t)frame_bytes);
    if (frame)
        deliver(session, (Span){frame + WIRE_HEADER_BYTES, size});
    else
        session_fail(session, CODE(BUSY), "out of memory");
    deframer_drop(deframer, frame_bytes);
    return true;
}

bool deframer_deliver(Deframer *deframer, Span *fresh, Session *session)
{
    if (!deframer_is_midway(deframer) && deliver_fresh(fresh, session))
        return true;
    deframer_keep(deframer, fresh, session);
    if (!deframer->skipping)
        return deframer->buffered && deliver_buffered(deframer, session);
    deframer->skipping -= deframer_drop(deframer, deframer->skipping);
    return !deframer->skipping;
}
