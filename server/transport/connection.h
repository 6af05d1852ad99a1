/* One accepted socket, whatever it speaks: buffering, back-pressure, the deadline to authenticate,
 * and a close that does not lose the last reply. All but connection_start runs on its loop. */
#pragma once

#include "server/session/session.h"
#include "server/transport/address.h"
#include "server/transport/channel.h"
#include "server/transport/deadline.h"

typedef struct Connection Connection;

/* `accept`, `start` and `destroy` may be NULL. */
typedef struct {
    size_t size;      /* of a struct that starts with its Connection; the rest starts zeroed */
    bool delays_stop; /* a stopping daemon waits for it to close */
    void (*accept)(Connection *connection); /* on the main loop, in order of arrival */
    bool (*start)(Connection *connection);

    /* Advances `*input`, which may be empty, past what it takes; the rest is offered again. Returns
     * false to stop reading until connection_wake. */
    bool (*receive)(Connection *connection, Span *input);

    /* Once, when the peer has closed its side and `receive` wants more. */
    void (*end_input)(Connection *connection);

    /* Applies once the connection is admitted. */
    Deadline (*deadline)(Connection *connection);

    /* Tells the peer why, and calls connection_close. `why` is a constant. */
    void (*fail)(Connection *connection, Code code, const char *why);

    /* Also after a failed start. */
    void (*destroy)(Connection *connection);
} Protocol;

typedef TAILQ_HEAD(, Connection) ConnectionList;

/* The connections of one port on one loop. */
typedef struct {
    const Protocol *protocol;
    void *context; /* the protocol's */
    Service *service;
    Loop *loop;
    Shard *shard; /* NULL on the main loop */
    ConnectionList admitted;
    ConnectionList pending; /* yet to authenticate, oldest first */
    size_t pending_count;
    size_t pending_limit;
    Throttle throttle;
    Job dismissal;
} ConnectionPool;

typedef enum {
    PHASE_OPEN,
    PHASE_CLOSING,   /* sending what is queued */
    PHASE_LINGERING, /* discarding input, since a reset could make the peer lose the last reply */
} Phase;

struct Connection {
    ConnectionPool *pool;
    const Config *config;
    Address peer;
    Job start;
    TAILQ_ENTRY(Connection) link;
    Channel channel;
    DeadlineTimer timer;
    struct event *wakeup;
    struct evbuffer *input;
    size_t input_bytes; /* its length, which saves most packets a look at it */
    Phase phase;
    bool admitted;
    bool delays_stop;
    bool end_reported;
    int64_t phase_ms;   /* when the phase began */
    int64_t backlog_ms; /* when the output grew past limits.backlog, or 0 */
};

/* Takes over a socket, and its TLS state unless that is NULL. On the main loop. */
void connection_start(ConnectionPool *pool, int fd, const Address *peer, SSL *tls);

/* The peer has authenticated. */
void connection_admit(Connection *connection);

/* A stopping daemon no longer waits for it. */
void connection_allow_stop(Connection *connection);

void connection_send(Connection *connection, Span bytes);

/* Has the loop call `receive` soon. */
void connection_wake(Connection *connection);

/* Closes it once its output has left. It stays valid until the loop's current callback returns. */
void connection_close(Connection *connection);

/* Closes those that have yet to authenticate. Once, from any thread. */
void connections_dismiss_pending(ConnectionPool *pool);

/* Frees them all at once. */
void connections_clear(ConnectionPool *pool);
