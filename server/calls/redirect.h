/* A call's audio stays on the node that its media source reached. That node records so in the
 * store, and the others send backends there. A daemon with a store of its own does neither. */
#pragma once

#include "server/calls/switchboard.h"
#include "server/streams/stream.h"

enum {
    REDIRECT_POLL_MS = 250 /* how often a backend that came first looks for its call elsewhere */
};

/* Records that this node has the call, or has it no longer. It does not wait for the store. */
void redirect_announce(const Shard *shard, TenantId tenant, const CallId *call, bool here);

/* In a store step: if another node has the call, it replies with ELSEWHERE, and sets `*sent`. */
MUST_CHECK bool redirect_send(Stream *stream, Db *db, const char *call, bool *sent, Error *error);
