/* A session as its streams see it: who is asking, and where replies go. It belongs to one loop. */
#pragma once

#include "server/store/credentials.h"
#include "server/streams/messages.h"
#include "server/streams/service.h"

typedef struct Stream Stream;

/* Who is asking. */
typedef struct {
    Credential credential;
    TenantId tenant;     /* the credential's, except in a load test */
    TenantPolicy policy; /* that tenant's, as last read */
} Caller;

typedef struct {
    void (*send)(Client *client, const Reply *reply);
    void (*progressed)(Client *client); /* a stream has ended, or has room for more input */
    void (*authenticated)(Client *client);
    void (*fail)(Client *client, Code code, const char *message); /* ends the whole session */
} ClientHooks;

struct Client {
    const ClientHooks *hooks;
    Shard *shard;
    LIST_ENTRY(Client) link;
    Caller caller; /* its credential's id is 0 until it has authenticated */
    bool closed;

    LIST_HEAD(, Stream) streams;
    size_t stream_count;
    void *stream_tree;
    Stream **stream_slots; /* a direct-mapped cache of the tree, once there are several streams */
    size_t load;           /* the weight of its steps that are under way */

    struct Snapshot *snapshot; /* of the backup that it is fetching */
};

void client_send(Client *client, uint64_t stream, Reply *reply);
void client_send_failure(Client *client, uint64_t stream, Code code, const char *message);
