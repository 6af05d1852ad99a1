/* A client's options, checked and loaded; immutable, and shared by its clones. */
#pragma once

#include <stdatomic.h>

#include "client/lib/timbre.h"
#include "client/lib/tls.h"
#include "common/settings/endpoint.h"

enum {
    SETTINGS_MAX_SERVERS = 32,
    SETTINGS_MAX_TOKEN_BYTES = 1024
};

typedef struct {
    atomic_size_t owners;
    Endpoint servers[SETTINGS_MAX_SERVERS];
    size_t server_count;
    char token[SETTINGS_MAX_TOKEN_BYTES + 1];
    Tls *tls; /* NULL if no server needs it */
    bool tls_on_loopback;
    uint32_t connect_timeout_ms;
    uint32_t timeout_ms;
    bool resend;
    bool load_test;
} Settings;

MUST_CHECK Settings *settings_new(const TimbreOptions *options, Error *error);
Settings *settings_share(Settings *settings);
void settings_release(Settings *settings);

bool settings_use_tls(const Settings *settings, const Endpoint *server);
