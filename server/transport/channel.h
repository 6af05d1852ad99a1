/* A socket's bytes in and out, through TLS or not. A packet costs one system call and no
 * allocation, where a bufferevent takes two and one, and more with TLS. */
#pragma once

#include <event2/buffer.h>
#include <openssl/ssl.h>

#include "common/base/bytes.h"
#include "server/runtime/footprint.h"
#include "server/runtime/loop.h"

typedef struct Channel Channel;

/* They are called from the loop, never from the functions below, and may close the channel. */
typedef struct {
    void (*received)(Channel *channel, Span bytes); /* perhaps none; then see `at_end` */
    void (*drained)(Channel *channel);
    void (*broken)(Channel *channel, const char *tls_reason); /* NULL if TLS is not the cause */
} ChannelHandlers;

/* Set the first four, and zero the rest. */
struct Channel {
    const ChannelHandlers *handlers;
    const Footprint *footprint; /* may be NULL */
    int fd;
    SSL *tls; /* a server's, or NULL */
    Loop *loop;
    struct event *readable;
    struct event *writable;
    struct evbuffer *output;
    size_t unsent_bytes;
    bool secured; /* the TLS handshake is over */
    bool paused;
    bool at_end; /* of input */
};

/* On the loop, as are the rest. Close it even after a failure. */
MUST_CHECK bool channel_open(Channel *channel, Loop *loop);

/* Closes the socket, after one last try at sending what is queued. */
void channel_close(Channel *channel);

/* Stops or resumes reading. */
void channel_pause(Channel *channel, bool paused);

/* What is queued leaves together at the end of the loop's turn. During the TLS handshake it is
 * dropped. */
void channel_send(Channel *channel, Span bytes);

/* Tells the peer that nothing more will come. For when all has been sent. */
void channel_shut(Channel *channel);
