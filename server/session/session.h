/* One client's conversation in decoded messages, whatever carries them. It lives on one shard's
 * loop. */
#pragma once

#include "server/runtime/footprint.h"
#include "server/streams/client.h"

/* None of these may call the session back before returning. */
typedef struct Transport {
    void (*send)(struct Transport *transport, const Reply *reply); /* borrowed */
    void (*wake)(struct Transport *transport);     /* session_ready may have become true */
    void (*welcomed)(struct Transport *transport); /* the client has authenticated */
    void (*close)(struct Transport *transport);    /* send what is queued, and free the session */
    Footprint footprint;                           /* the session keeps it */
} Transport;

/* A request with the arena that holds it. */
typedef struct {
    Request *request;
    Arena arena;
} OwnedRequest;

typedef struct {
    Client client;
    Transport *transport;
    bool greeted; /* the Hello has come */
    bool input_ended;
    uint64_t highest_stream;
    OwnedRequest held; /* what is left of a message that its call could not yet take in full */
} Session;

MUST_CHECK Session *session_new(Shard *shard, Transport *transport, Error *error);

/* Abandons its streams. Takes NULL. */
void session_free(Session *session);

size_t session_message_limit(const Session *session);
bool session_has_streams(const Session *session);

/* The client will send no more. Its complete requests are answered, and then the session closes. */
void session_end_input(Session *session);

/* Sends a closing failure, abandons the streams and closes the transport. */
void session_fail(Session *session, Code code, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

/* For service_visit. A drain lets open streams finish, unless `at_once`. */
void sessions_revoke(Shard *shard, int64_t credential);
void sessions_drain(Shard *shard, int64_t at_once);
