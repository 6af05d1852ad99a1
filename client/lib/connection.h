/* Frames to and from one daemon. It tries each of the daemon's addresses, and says hello. */
#pragma once

#include <netdb.h>
#include <sys/queue.h>

#include "client/lib/buffer.h"
#include "client/lib/settings.h"
#include "client/lib/transport.h"
#include "common/base/clock.h"
#include "proto/message.h"

typedef struct Connection {
    LIST_ENTRY(Connection) link;
    const Settings *settings;
    Endpoint server;
    int epoll_fd;
    struct addrinfo *addresses, *next_address;
    Transport transport;
    Buffer input, output;

    bool welcomed;
    bool broken; /* `failure` says why; nothing more is sent */
    bool heard;  /* whether any bytes came from this address */
    Error failure;
    int64_t deadline_ms; /* for the welcome, and then for output to move; 0 for none */

    size_t call_count; /* counted by route.c */
} Connection;

typedef struct {
    Reply *message;
    void *space; /* holds the message; the caller frees it */
} Received;

/* Adds a message's frame to a buffer. */
MUST_CHECK bool frame_append(Buffer *buffer, const Request *request, Error *error);

/* Registers with `epoll_fd`, edge-triggered, with itself as the data. It may already be broken. */
MUST_CHECK Connection *connection_new(const Settings *settings, const Endpoint *server,
                                      int epoll_fd, Error *error);
void connection_free(Connection *connection);

/* Sends what it can of whole frames, and queues the rest. */
void connection_send(Connection *connection, const uint8_t *frames, size_t size);
void connection_flush(Connection *connection);

/* Gives the next message, until there is none for now. A welcome sets `welcomed`. */
MUST_CHECK bool connection_receive(Connection *connection, Received *received);

/* Acts on `deadline_ms` having passed. */
void connection_time_out(Connection *connection);
