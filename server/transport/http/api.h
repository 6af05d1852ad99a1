/* The HTTP port. A connection keeps one session for as long as its requests bear the same token,
 * and each request is a stream of that session, or the start of a WebSocket. */
#pragma once

#include "server/transport/http/websocket.h"

typedef struct SocketRoute SocketRoute;

/* A request needs a token with the right media, or else the signature that the route can check. */
struct SocketRoute {
    const char *path;
    bool (*check_signature)(const Http *http, const void *context, Error *error); /* may be NULL */

    /* Accepts the WebSocket, or refuses the request and returns NULL. */
    WebSocket *(*accept)(const SocketRoute *route, Http *http, TenantId tenant, void *context);
};

/* The context of the protocol's pools. */
typedef struct {
    char *openapi;
    const SocketRoute *const *sockets; /* a NULL ends them */
    void *socket_context;
} ApiSite;

extern const Protocol API_PROTOCOL;
