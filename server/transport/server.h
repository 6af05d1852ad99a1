/* The protocol's listening sockets, which spread connections over the shards. */
#pragma once

#include "server/streams/service.h"

typedef struct Server Server;

/* Checks the addresses and the certificates without using them. */
MUST_CHECK bool server_check(const Config *config, Error *error);

/* Raises the limit on open files, and lowers the limits on connections to fit it. */
void server_fit_limits(Config *config, const Log *log);

/* Listeners run on `loop`, the caller's. */
MUST_CHECK Server *server_new(Service *service, Loop *loop, Error *error);

/* Once the service has no occupants. Takes NULL. */
void server_free(Server *server);

/* Serves a socket that is already listening, and takes it over even on failure. */
MUST_CHECK bool server_adopt(Server *server, int fd, Error *error);

void server_stop_listening(Server *server);

/* Gives new connections the certificates that `config` names. From any thread. */
MUST_CHECK bool server_reload(Server *server, const Config *config, Error *error);
