/* One AudioSocket connection, read to its end whether or not a backend listens. It then stays for
 * audiosocket.wait without its socket, keeping its UUID and audio for a backend that is late. */
#pragma once

#include "server/streams/service.h"
#include "server/transport/address.h"

/* The calls on one shard. Start it zeroed but for the shard. */
typedef struct {
    Shard *shard;
    LIST_HEAD(, PbxCall) calls;
    Throttle throttle;
} Trunk;

/* From any thread; takes over `fd`. Beyond audiosocket.calls it hangs up. */
void pbx_call_start(Trunk *trunk, int fd, const Address *peer);

/* Counts and logs why a connection is unwanted, and hangs up. From any thread. */
void pbx_call_refuse(Trunk *trunk, int fd, const Address *peer, PbxCause cause, const char *why);

/* Hangs up on all of them. On the shard's loop. */
void trunk_clear(Trunk *trunk);
