/* One client's conversation, apart from how its bytes travel. It lives on one shard's loop. */
#pragma once

#include "server/runtime/footprint.h"
#include "server/session/protocol.h"
#include "server/session/service.h"

/* None of these may call the session back before returning. */
typedef struct Transport {
    void (*send)(struct Transport *transport, Span frame);
    void (*wake)(struct Transport *transport);     /* session_ready may have become true */
    void (*welcomed)(struct Transport *transport); /* the client has authenticated */
    void (*close)(struct Transport *transport);    /* send what is queued, and free the session */
    Footprint footprint;                           /* the session keeps it */
} Transport;

MUST_CHECK Session *session_new(Shard *shard, Transport *transport, Error *error);

/* Abandons its streams. Takes NULL. */
void session_free(Session *session);

/* Whether it takes another message now. If not, the transport is woken when that may change. */
bool session_ready(Session *session);

size_t session_message_limit(const Session *session);
bool session_has_streams(const Session *session);

void session_receive(Session *session, Span message);

/* In place of a message over the limit, of which `start` is what has come. */
void session_refuse_oversized(Session *session, size_t size, Span start);

/* The client will send no more: what it has asked for in full is answered, then the session closes.
 */
void session_end_input(Session *session);

/* Sends a closing failure, abandons the streams and closes the transport. */
void session_fail(Session *session, Code code, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

/* For service_visit. A drain lets open streams finish, unless `at_once`. */
void sessions_revoke(Shard *shard, int64_t credential);
void sessions_drain(Shard *shard, int64_t at_once);
