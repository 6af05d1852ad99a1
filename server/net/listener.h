/* Accepts connections on one socket, and rests while there are no descriptors for them. */
#pragma once

#include "server/net/address.h"
#include "server/runtime/log.h"
#include "server/runtime/loop.h"

/* It takes over `fd`, which is non-blocking. */
typedef void (*Accepted)(void *context, int fd, const Address *peer);

typedef struct Listener Listener;

/* Takes over a socket that is already listening, even on failure. */
MUST_CHECK Listener *listener_new(Loop *loop, const Log *log, int fd, Accepted accepted,
                                  void *context, Error *error);

/* Takes NULL. */
void listener_free(Listener *listener);
