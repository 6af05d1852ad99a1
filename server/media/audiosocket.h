/* The sockets that a PBX connects to, which spread its calls over the shards. */
#pragma once

#include "server/streams/service.h"
#include "server/transport/address.h"

typedef struct AudioSocket AudioSocket;

/* Checks the allow-list, and that it permits listening on `address`. */
MUST_CHECK bool audiosocket_check(const Config *config, const Address *address, Error *error);

/* Gives the service its switchboard, so call it before any session begins. Listeners run on
 * `loop`, the caller's. */
MUST_CHECK AudioSocket *audiosocket_new(Service *service, Loop *loop, Error *error);

/* Hangs up on the calls that are left. Once the service has no occupants. Takes NULL. */
void audiosocket_free(AudioSocket *audiosocket);

/* Serves one of at most ADDRESSES_MAX listening sockets, and takes it over even on failure. */
MUST_CHECK bool audiosocket_adopt(AudioSocket *audiosocket, int fd, Error *error);

/* Stops listening, unless a backend still waits for its call. Call it again and again. Takes NULL.
 */
void audiosocket_drain(AudioSocket *audiosocket);
