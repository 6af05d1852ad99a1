/* The daemon's certificates, which a reload replaces while connections are being accepted. */
#pragma once

#include <openssl/ssl.h>
#include <pthread.h>

#include "server/runtime/config.h"

typedef struct {
    pthread_mutex_t mutex;
    SSL_CTX *context;       /* NULL if the settings name no certificate */
    int64_t expiry_seconds; /* since 1970, or 0; only the thread that loads uses it */
} Tls;

#define TLS_NONE ((Tls){PTHREAD_MUTEX_INITIALIZER, NULL, 0})

/* On failure the old certificates stay. Connections keep those that they began with. */
MUST_CHECK bool tls_load(Tls *tls, const Config *config, Error *error);

/* The state for a new connection; NULL for want of memory. */
SSL *tls_accept(Tls *tls);

void tls_clear(Tls *tls);
