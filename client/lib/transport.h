/* A socket that never waits, with or without TLS. */
#pragma once

#include <sys/socket.h>

#include "client/lib/tls.h"

typedef struct {
    int fd; /* -1 when closed */
    SSL *session;
} Transport;

/* Starts to connect; `tls` is NULL for none. Bytes move once that and the handshake are done. */
MUST_CHECK bool transport_open(Transport *transport, const struct sockaddr *address,
                               socklen_t address_size, const Tls *tls, const char *host,
                               Error *error);

/* May be called at any time after transport_open, and again. */
void transport_close(Transport *transport);

/* Both set `*done` to 0 if they would have to wait. The end of the input is a failure. */
MUST_CHECK bool transport_read(Transport *transport, void *bytes, size_t size, size_t *done,
                               Error *error);
MUST_CHECK bool transport_write(Transport *transport, const void *bytes, size_t size, size_t *done,
                                Error *error);
