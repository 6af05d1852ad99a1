/* Accepts connections on some sockets, and rests while there are no descriptors for them. */
#pragma once

#include "server/runtime/log.h"
#include "server/runtime/loop.h"
#include "server/transport/address.h"

/* It takes over `fd`, which is non-blocking. */
typedef void (*Accepted)(void *context, int fd, const Address *peer);

/* Set all but the last. */
typedef struct {
    Loop *loop;
    const Log *log;
    Accepted accepted;
    void *context;
    struct Listener *newest;
} Listeners;

/* Takes over a socket that is already listening, even on failure, and gives its address. */
MUST_CHECK bool listeners_add(Listeners *listeners, int fd, Address *address, Error *error);

void listeners_close(Listeners *listeners);
