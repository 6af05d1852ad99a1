/* One client's connection: frames in and out, back-pressure, and the deadlines of a connection. */
#pragma once

#include <openssl/ssl.h>

#include "server/streams/service.h"

/* The connections of one shard that have yet to authenticate, oldest first. */
typedef struct {
    Shard *shard;
    TAILQ_HEAD(, Connection) waiting;
    size_t count;
    size_t limit;
    Throttle throttle;
} Lobby;

/* Hands a socket, and its TLS state unless that is NULL, to the lobby's shard. From any thread.
 * It takes both over. */
void connection_start(Lobby *lobby, int fd, SSL *tls);
