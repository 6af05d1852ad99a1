#include "server/transport/deframer.h"

#include "common/base/memory.h"

enum {
    PEEK_BYTES = 11 /* enough of a message to tell its stream */
};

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
    session_receive(session, message);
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
        session_refuse_oversized(
            session, size, (Span){start + WIRE_HEADER_BYTES, (size_t)peeked - WIRE_HEADER_BYTES});
        return true;
    }
    if (deframer->buffered < frame_bytes)
        return false;
    const uint8_t *frame = evbuffer_pullup(deframer->input, (ssize_t)frame_bytes);
    if (frame)
        session_receive(session, (Span){frame + WIRE_HEADER_BYTES, size});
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
