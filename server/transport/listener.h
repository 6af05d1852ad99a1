/* Accepts a port's connections for its pools in turn, and pauses while descriptors run short. */
#pragma once

#include "server/transport/connection.h"
#include "server/transport/tls.h"

/* Set the first four, and zero the rest. */
typedef struct {
    Loop *loop;
    ConnectionPool *pools;
    size_t pool_count;
    Tls *tls; /* for its TCP sockets; may be NULL */
    size_t accepted;
    struct Listener *newest;
} Listeners;

/* Takes over a socket that is already listening, even on failure, and gives its address. */
MUST_CHECK bool listeners_add(Listeners *listeners, int fd, Address *address, Error *error);

void listeners_close(Listeners *listeners);
