/* The inside of a session, for its streams. */
#pragma once

#include "server/session/session.h"
#include "server/store/credentials.h"

typedef struct Stream Stream;

/* Who is asking. */
typedef struct {
    Credential credential;
    Realm realm;
} Caller;

/* A decoded message that owns its memory. */
typedef struct {
    Request *request;
    void *space;
    size_t space_bytes;
} Parcel;

/* The snapshot that a backup is reading. Only the background lane touches the file. */
typedef struct {
    atomic_size_t users;
    int fd;
} Snapshot;

struct Session {
    Shard *shard;
    Transport *transport;
    LIST_ENTRY(Session) link;
    Caller caller; /* its credential's id is 0 until the welcome */
    bool greeted;  /* the hello has come */
    bool input_ended;
    bool closed;

    void *stream_tree;
    Stream **shortcuts; /* by id, once it has several streams: the tree is seldom in the cache */
    LIST_HEAD(, Stream) streams;
    size_t stream_count;
    uint64_t highest_stream;
    size_t load; /* the weight of its steps that are under way */

    Parcel held; /* a message that its call could not yet take in full */
    Snapshot *snapshot;
};

/* Wipes it. Takes a zeroed one. */
void parcel_clear(Parcel *parcel);

/* Takes NULL. */
void snapshot_release(Snapshot *snapshot);

void session_send(Session *session, uint64_t stream, Reply *reply);
void session_send_failure(Session *session, uint64_t stream, Code code, const char *message);

/* Tells the session that a stream has ended or made room. */
void session_notice(Session *session);
