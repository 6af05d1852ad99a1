/* Cuts a connection's bytes into frames, and decodes them for its session. Fresh bytes, just read,
 * come after the buffered ones; a frame that is whole among them is not copied. */
#pragma once

#include <event2/buffer.h>

#include "server/session/dispatch.h"

typedef struct {
    struct evbuffer *input;
    size_t buffered; /* its length, which saves most packets a look at it */
    size_t skipping; /* what is left of an oversized frame */
} Deframer;

/* Deals with the next frame, and advances `*fresh`. False if that is not all there. */
bool deframer_deliver(Deframer *deframer, Span *fresh, Session *session);

/* Buffers what is left of `*fresh`. */
void deframer_keep(Deframer *deframer, Span *fresh, Session *session);

/* Forgets up to that many buffered bytes, and returns how many. */
size_t deframer_drop(Deframer *deframer, size_t size);

bool deframer_is_midway(const Deframer *deframer);
