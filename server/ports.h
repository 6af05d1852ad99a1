/* The daemon's listening sockets, from systemd or from the settings, and the protocol of each.
 * Listeners run on the main loop, and spread their connections over the shards. */
#pragma once

#include "server/operations/health.h"

typedef struct Ports Ports;

/* Takes the sockets that systemd passed, so call it before any thread starts. It raises the limit
 * on open files, and lowers the limits of `config` to fit that. */
MUST_CHECK Ports *ports_new(Config *config, const Log *log, Error *error);

/* Starts serving. A port that got no socket from systemd listens on its configured addresses. */
MUST_CHECK bool ports_open(Ports *ports, Service *service, Health *health, Loop *loop,
                           Error *error);

/* Stops listening, but for media that a backend still awaits. Call it again until the end. */
void ports_drain(Ports *ports);

/* Gives new connections the certificates that `config` names. From any thread. */
MUST_CHECK bool ports_reload(Ports *ports, const Config *config, Error *error);

/* Hangs up on the calls that are left, once the service has no occupants. Takes NULL. */
void ports_free(Ports *ports);
