#include "server/net/connection.h"

#include <errno.h>
#include <event2/buffer.h>
#include <event2/bufferevent.h>
#include <event2/bufferevent_ssl.h>
#include <openssl/err.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#include "models/base/memory.h"
#include "server/net/deframer.h"
#include "server/runtime/clock.h"
#include "server/service/session.h"

enum {
    CLOSING_MS = 5000, /* for the last replies to leave */
    LINGER_MS = 250,   /* for the client to read them and close its side */
    READ_BYTES = 16384
};

typedef enum {
    PHASE_GREETING,
    PHASE_SERVING,
    PHASE_CLOSING,   /* sending what is queued */
    PHASE_LINGERING, /* discarding input, lest a reset make the client lose that */
} Phase;

typedef struct Connection {
    Transport transport;
    Job start;
    Lobby *lobby;
    TAILQ_ENTRY(Connection) link;
    bool in_lobby;
    int fd;
    SSL *tls;
    struct bufferevent *socket;
    struct event *readable; /* without TLS, in place of the bufferevent's reading */
    struct event *timer;
    struct event *turn; /* continues its work from the loop, outside any of the session's calls */
    Deframer deframer;
    Session *session;

    Phase phase;
    bool paused;
    bool at_end;   /* of input */
    bool end_told; /* to the session */
    int64_t armed_ms;
    int64_t phase_ms;   /* when the phase began */
    int64_t active_ms;  /* when a frame last came or went */
    int64_t partial_ms; /* when the unfinished frame began, or 0 */
    int64_t backlog_ms; /* when the output grew past its limit, or 0 */
} Connection;

typedef struct {
    int64_t due_ms;
    const char *fault;
} Deadline;

static const Config *config_of(const Connection *connection)
{
    return connection->lobby->shard->service->config;
}

static void leave_lobby(Connection *connection)
{
    if (!connection->in_lobby)
        return;
    connection->in_lobby = false;
    TAILQ_REMOVE(&connection->lobby->waiting, connection, link);
    connection->lobby->count--;
}

static void destroy(Connection *connection)
{
    Service *service = connection->lobby->shard->service;
    leave_lobby(connection);
    session_free(connection->session);
    if (connection->readable)
        event_free(connection->readable);
    if (connection->socket) {
        bufferevent_free(connection->socket);
    } else {
        SSL_free(connection->tls);
        close(connection->fd);
    }
    if (connection->timer)
        event_free(connection->timer);
    if (connection->turn)
        event_free(connection->turn);
    free(connection);
    service->occupants--;
}

/* Deadlines are absolute, so a client gains nothing by sending a byte now and then. */
static Deadline next_deadline(const Connection *connection)
{
    const Config *config = config_of(connection);
    if (connection->phase == PHASE_GREETING)
        return (Deadline){connection->phase_ms + config->limits.handshake_ms,
                          "no Hello came in time (limits.handshake_time)"};
    if (connection->phase != PHASE_SERVING)
        return (Deadline){connection->phase_ms +
                              (connection->phase == PHASE_CLOSING ? CLOSING_MS : LINGER_MS),
                          NULL};
    if (connection->backlog_ms)
        return (Deadline){connection->backlog_ms + config->limits.frame_ms,
                          "the client does not read its replies (limits.frame_time)"};
    if (connection->partial_ms)
        return (Deadline){connection->partial_ms + config->limits.frame_ms,
                          "a frame did not arrive in time (limits.frame_time)"};
    return (Deadline){connection->active_ms + config->limits.idle_ms,
                      "the connection is idle (limits.idle_time)"};
}

/* A timer that is early does no harm, so most packets leave it alone. */
static void arm(Connection *connection)
{
    const int64_t due_ms = next_deadline(connection).due_ms;
    if (connection->armed_ms && connection->armed_ms <= due_ms)
        return;
    connection->armed_ms = due_ms;
    timer_set(connection->timer, due_ms);
}

static void enter(Connection *connection, Phase phase)
{
    connection->phase = phase;
    connection->phase_ms = connection->active_ms = clock_steady_ms();
    if (phase == PHASE_SERVING)
        leave_lobby(connection);
    arm(connection);
}

/* libevent's watermarks spin rather than wait, so back-pressure is by hand. */
static void set_paused(Connection *connection, bool paused)
{
    if (paused == connection->paused || connection->at_end)
        return;
    connection->paused = paused;
    if (!connection->readable)
        (paused ? bufferevent_disable : bufferevent_enable)(connection->socket, EV_READ);
    else if (paused)
        event_del(connection->readable);
    else
        event_add(connection->readable, NULL);
}

/* A read brings a few kilobytes at most, so a turn is short and a flood holds up nobody. */
static void take_frames(Connection *connection, Span fresh)
{
    const int64_t now_ms = clock_steady_ms();
    bool ready;
    while ((ready = session_ready(connection->session) && !connection->backlog_ms) &&
           deframer_deliver(&connection->deframer, &fresh, connection->session)) {
        connection->active_ms = now_ms;
        connection->partial_ms = 0;
    }
    deframer_keep(&connection->deframer, &fresh, connection->session);
    set_paused(connection, !ready);
    if (!ready || connection->at_end || !deframer_is_midway(&connection->deframer))
        connection->partial_ms = 0;
    else if (!connection->partial_ms)
        connection->partial_ms = now_ms;
    arm(connection);
    if (ready && connection->at_end && !connection->end_told) {
        connection->end_told = true;
        session_end_input(connection->session);
    }
}

static void wind_down(Connection *connection)
{
    evbuffer_drain(connection->deframer.input, SIZE_MAX);
    set_paused(connection, false);
    if (evbuffer_get_length(bufferevent_get_output(connection->socket)))
        return;
    if (connection->phase == PHASE_CLOSING) {
        if (connection->tls)
            SSL_shutdown(connection->tls);
        ERR_clear_error();
        shutdown(connection->fd, SHUT_WR);
        enter(connection, PHASE_LINGERING);
    }
    if (connection->at_end)
        destroy(connection);
}

static void work(Connection *connection, Span fresh)
{
    if (connection->phase < PHASE_CLOSING)
        take_frames(connection, fresh);
    else
        wind_down(connection);
}

static void on_written(struct bufferevent *socket, void *context)
{
    (void)socket;
    Connection *connection = context;
    if (connection->backlog_ms || connection->phase >= PHASE_CLOSING)
        event_active(connection->turn, 0, 0);
    connection->backlog_ms = 0;
}

static void on_event(struct bufferevent *socket, short what, void *context)
{
    Connection *connection = context;
    if (what & BEV_EVENT_CONNECTED)
        return;
    if (what == (BEV_EVENT_EOF | BEV_EVENT_READING)) {
        connection->at_end = true;
        bufferevent_enable(socket, EV_WRITE);
        work(connection, (Span){0});
        return;
    }
    Lobby *lobby = connection->lobby;
    const char *reason =
        connection->tls ? ERR_reason_error_string(bufferevent_get_openssl_error(socket)) : NULL;
    if (reason && connection->phase == PHASE_GREETING && throttle_pass(&lobby->throttle))
        log_write(lobby->shard->service->log, LEVEL_WARNING, "a TLS handshake failed: %s", reason);
    ERR_clear_error();
    destroy(connection);
}

/* libevent reads one TLS record in a turn, so a busy loop would fall ever further behind each
 * call. This takes in the records that wait behind it. */
static void on_read(struct bufferevent *socket, void *context)
{
    Connection *connection = context;
    uint8_t bytes[READ_BYTES];
    int got = 1;
    for (int total = 0; got > 0 && total < READ_BYTES && !connection->paused; total += got) {
        got = SSL_read(connection->tls, bytes, sizeof bytes);
        if (got > 0) {
            deframer_keep(&connection->deframer, &(Span){bytes, (size_t)got}, connection->session);
            explicit_bzero(bytes, (size_t)got);
        }
    }
    const int state = SSL_get_error(connection->tls, got);
    if (state == SSL_ERROR_NONE || state == SSL_ERROR_WANT_READ || state == SSL_ERROR_WANT_WRITE) {
        work(connection, (Span){0});
        return;
    }
    bufferevent_disable(socket, EV_READ);
    on_event(socket,
             BEV_EVENT_READING | (state == SSL_ERROR_ZERO_RETURN ? BEV_EVENT_EOF : BEV_EVENT_ERROR),
             connection);
}

/* A bufferevent would take two system calls and an allocation for each packet. */
static void on_readable(evutil_socket_t fd, short what, void *context)
{
    (void)what;
    Connection *connection = context;
    uint8_t bytes[READ_BYTES];
    const ssize_t got = recv(fd, bytes, sizeof bytes, 0);
    if (got > 0) {
        work(connection, (Span){bytes, (size_t)got});
        explicit_bzero(bytes, (size_t)got);
    } else if (got == 0) {
        event_del(connection->readable);
        on_event(connection->socket, BEV_EVENT_EOF | BEV_EVENT_READING, connection);
    } else if (errno != EAGAIN && errno != EINTR) {
        destroy(connection);
    }
}

static void on_turn(evutil_socket_t fd, short what, void *context)
{
    (void)fd;
    (void)what;
    work(context, (Span){0});
}

static void on_timer(evutil_socket_t fd, short what, void *context)
{
    (void)fd;
    (void)what;
    Connection *connection = context;
    const int64_t now_ms = clock_steady_ms();
    if (session_has_streams(connection->session))
        connection->active_ms = now_ms;
    const Deadline deadline = next_deadline(connection);
    connection->armed_ms = 0;
    if (now_ms < deadline.due_ms)
        arm(connection);
    else if (!deadline.fault || (connection->tls && !SSL_is_init_finished(connection->tls)))
        destroy(connection);
    else if (connection->phase == PHASE_GREETING && session_has_streams(connection->session))
        session_fail(connection->session, CODE(UNAVAILABLE), "the store did not answer in time");
    else
        session_fail(connection->session, CODE(TIMEOUT), "%s", deadline.fault);
}

static void send_frame(Transport *transport, Span frame)
{
    Connection *connection = (Connection *)transport;
    struct evbuffer *output = bufferevent_get_output(connection->socket);
    if (evbuffer_add(output, frame.bytes, frame.size) != 0)
        shutdown(connection->fd, SHUT_RDWR); /* better than a client that waits for ever */
    connection->active_ms = clock_steady_ms();
    if (!connection->backlog_ms &&
        evbuffer_get_length(output) > (size_t)config_of(connection)->limits.backlog_bytes) {
        connection->backlog_ms = connection->active_ms;
        arm(connection);
    }
}

static void wake(Transport *transport)
{
    Connection *connection = (Connection *)transport;
    if (connection->paused || connection->at_end)
        event_active(connection->turn, 0, 0);
}

static void welcomed(Transport *transport)
{
    enter((Connection *)transport, PHASE_SERVING);
}

static void start_closing(Transport *transport)
{
    Connection *connection = (Connection *)transport;
    enter(connection, PHASE_CLOSING);
    event_active(connection->turn, 0, 0);
}

/* The oldest makes way, so that silent sockets cannot keep honest clients out. */
static void enter_lobby(Connection *connection)
{
    Lobby *lobby = connection->lobby;
    if (lobby->count >= lobby->limit) {
        Connection *oldest = TAILQ_FIRST(&lobby->waiting);
        struct evbuffer *output = bufferevent_get_output(oldest->socket);
        session_fail(oldest->session, CODE(BUSY),
                     "too many connections have yet to authenticate (limits.handshakes)");
        if (!oldest->tls)
            send(oldest->fd, evbuffer_pullup(output, -1), evbuffer_get_length(output),
                 MSG_NOSIGNAL);
        destroy(oldest);
    }
    TAILQ_INSERT_TAIL(&lobby->waiting, connection, link);
    lobby->count++;
    connection->in_lobby = true;
}

static bool start_reading(Connection *connection, struct event_base *base)
{
    connection->deframer.input = bufferevent_get_input(connection->socket);
    if (connection->tls)
        return bufferevent_enable(connection->socket, EV_READ) == 0;
    evbuffer_unfreeze(connection->deframer.input, 0);
    connection->readable =
        event_new(base, connection->fd, EV_READ | EV_PERSIST, on_readable, connection);
    return connection->readable && event_add(connection->readable, NULL) == 0;
}

static bool set_up(Connection *connection)
{
    Shard *shard = connection->lobby->shard;
    struct event_base *base = loop_base(shard->loop);
    const int options = BEV_OPT_CLOSE_ON_FREE;
    connection->socket = connection->tls
                             ? bufferevent_openssl_socket_new(base, connection->fd, connection->tls,
                                                              BUFFEREVENT_SSL_ACCEPTING,
                                                              options | BEV_OPT_DEFER_CALLBACKS)
                             : bufferevent_socket_new(base, connection->fd, options);
    if (!connection->socket) {
        connection->tls = NULL; /* libevent has freed it */
        return false;
    }
    bufferevent_setcb(connection->socket, on_read, on_written, on_event, connection);
    return (connection->timer = evtimer_new(base, on_timer, connection)) &&
           (connection->turn = event_new(base, -1, 0, on_turn, connection)) &&
           (connection->session = session_new(shard, &connection->transport, &(Error){0})) &&
           start_reading(connection, base);
}

static void start(Job *job)
{
    Connection *connection = CONTAINER_OF(job, Connection, start);
    if (!set_up(connection)) {
        destroy(connection);
        return;
    }
    enter_lobby(connection);
    enter(connection, PHASE_GREETING);
}

void connection_start(Lobby *lobby, int fd, SSL *tls)
{
    Connection *connection = memory_new(1, sizeof *connection, &(Error){0});
    if (!connection) {
        SSL_free(tls);
        close(fd);
        return;
    }
    *connection = (Connection){.transport = {send_frame, wake, welcomed, start_closing},
                               .start.run = start,
                               .lobby = lobby,
                               .fd = fd,
                               .tls = tls};
    lobby->shard->service->occupants++;
    loop_post(lobby->shard->loop, &connection->start);
}
