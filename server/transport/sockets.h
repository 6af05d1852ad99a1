/* The daemon's listening sockets by role: those that systemd passed, or else those configured. */
#pragma once

#include "server/runtime/config.h"
#include "server/transport/address.h"

typedef enum {
    ROLE_API,
    ROLE_AUDIOSOCKET,
    ROLE_METRICS,
    ROLE_COUNT
} Role;

/* Start it zeroed. */
typedef struct {
    int fds[ROLE_COUNT][ADDRESSES_MAX];
    size_t counts[ROLE_COUNT];
} Sockets;

bool sockets_setting_is_off(const char *text);

/* Checks that AudioSocket's addresses may be listened on. */
MUST_CHECK bool sockets_check(const Config *config, Error *error);

/* Takes those that systemd passed. Call it before any thread starts. */
MUST_CHECK bool sockets_inherit(Sockets *sockets, Error *error);

bool sockets_serve(const Sockets *sockets, const Config *config, Role role);

/* Listens on the configured addresses of each role that inherited none. */
MUST_CHECK bool sockets_open(Sockets *sockets, const Config *config, Error *error);

/* Hands over the role's next socket, of which there must be one. */
int sockets_take(Sockets *sockets, Role role);

/* Closes those that were not taken. */
void sockets_close(Sockets *sockets);
