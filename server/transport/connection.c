#include "server/transport/connection.h"

#include <sys/socket.h>

#include "common/base/clock.h"
#include "common/base/memory.h"
#include "server/transport/channel.h"
#include "server/transport/deadline.h"
#include "server/transport/deframer.h"

enum {
    CLOSING_MS = 5000, /* for the last replies to leave */
    LINGER_MS = 250    /* for the client to read them and close its side */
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
    Channel channel;
    Alarm alarm;
    struct event *turn; /* continues its work from the loop, outside any of the session's calls */
    Deframer deframer;
    Session *session;

    Phase phase;
    bool end_told;      /* to the session, of its input */
    int64_t phase_ms;   /* when the phase began */
    int64_t active_ms;  /* when a frame last came or went */
    int64_t partial_ms; /* when the unfinished frame began, or 0 */
    int64_t backlog_ms; /* when the output grew past its limit, or 0 */
} Connection;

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
    channel_close(&connection->channel);
    alarm_destroy(&connection->alarm);
    if (connection->deframer.input)
        evbuffer_free(connection->deframer.input);
    if (connection->turn)
        event_free(connection->turn);
    free(connection);
    service->occupants--;
}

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

static void arm(Connection *connection)
{
    alarm_keep(&connection->alarm, next_deadline(connection));
}

static void enter(Connection *connection, Phase phase)
{
    connection->phase = phase;
    connection->phase_ms = connection->active_ms = clock_steady_ms();
    if (phase == PHASE_SERVING)
        leave_lobby(connection);
    arm(connection);
}

static void watch_backlog(Connection *connection)
{
    if (connection->backlog_ms ||
        connection->channel.unsent_bytes <= (size_t)config_of(connection)->limits.backlog_bytes)
        return;
    connection->backlog_ms = clock_steady_ms();
    arm(connection);
}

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
    channel_pause(&connection->channel, !ready);
    if (!ready || connection->channel.at_end || !deframer_is_midway(&connection->deframer))
        connection->partial_ms = 0;
    else if (!connection->partial_ms)
        connection->partial_ms = now_ms;
    arm(connection);
    if (ready && connection->channel.at_end && !connection->end_told) {
        connection->end_told = true;
        session_end_input(connection->session);
    }
}

static void wind_down(Connection *connection)
{
    Channel *channel = &connection->channel;
    deframer_drop(&connection->deframer, SIZE_MAX);
    channel_pause(channel, false);
    if (channel->unsent_bytes)
        return;
    if (connection->phase == PHASE_CLOSING) {
        channel_shut(channel);
        enter(connection, PHASE_LINGERING);
    }
    if (channel->at_end)
        destroy(connection);
}

static void work(Connection *connection, Span fresh)
{
    if (connection->phase < PHASE_CLOSING)
        take_frames(connection, fresh);
    else
        wind_down(connection);
}

static void on_received(Channel *channel, Span bytes)
{
    Connection *connection = CONTAINER_OF(channel, Connection, channel);
    watch_backlog(connection); /* TLS answers some records by itself */
    work(connection, bytes);
}

static void on_drained(Channel *channel)
{
    Connection *connection = CONTAINER_OF(channel, Connection, channel);
    if (connection->backlog_ms || connection->phase >= PHASE_CLOSING)
        event_active(connection->turn, 0, 0);
    connection->backlog_ms = 0;
}

static void on_broken(Channel *channel, const char *tls_reason)
{
    Connection *connection = CONTAINER_OF(channel, Connection, channel);
    Lobby *lobby = connection->lobby;
    if (tls_reason && connection->phase == PHASE_GREETING && throttle_pass(&lobby->throttle))
        log_write(lobby->shard->service->log, LEVEL_WARNING, "a TLS handshake failed: %s",
                  tls_reason);
    destroy(connection);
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
    if (session_has_streams(connection->session))
        connection->active_ms = clock_steady_ms();
    const Deadline deadline = next_deadline(connection);
    if (!alarm_is_due(&connection->alarm, deadline))
        return;
    if (!deadline.fault || (connection->channel.tls && !connection->channel.secured))
        destroy(connection);
    else if (connection->phase == PHASE_GREETING && session_has_streams(connection->session))
        session_fail(connection->session, CODE(UNAVAILABLE), "the store did not answer in time");
    else
        session_fail(connection->session, CODE(TIMEOUT), "%s", deadline.fault);
}

static void send_frame(Transport *transport, const Reply *reply)
{
    Connection *connection = (Connection *)transport;
    const size_t size = wire_frame_bytes(&reply->base);
    uint8_t *frame = malloc(size);
    if (!frame) { /* ends the connection, so that the client does not wait for ever */
        shutdown(connection->channel.fd, SHUT_RDWR);
        return;
    }
    wire_write_frame(&reply->base, frame);
    channel_send(&connection->channel, (Span){frame, size});
    memory_wipe_free(frame, size);
    connection->active_ms = clock_steady_ms();
    watch_backlog(connection);
}

static void wake(Transport *transport)
{
    Connection *connection = (Connection *)transport;
    if (connection->channel.paused || connection->channel.at_end)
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
        session_fail(oldest->session, CODE(BUSY),
                     "too many connections have yet to authenticate (limits.handshakes)");
        destroy(oldest);
    }
    TAILQ_INSERT_TAIL(&lobby->waiting, connection, link);
    lobby->count++;
    connection->in_lobby = true;
}

static bool set_up(Connection *connection)
{
    Shard *shard = connection->lobby->shard;
    return (connection->deframer.input = evbuffer_new()) &&
           alarm_init(&connection->alarm, shard->loop, on_timer, connection) &&
           (connection->turn = event_new(loop_base(shard->loop), -1, 0, on_turn, connection)) &&
           (connection->session = session_new(shard, &connection->transport, &(Error){0})) &&
           channel_open(&connection->channel, shard->loop);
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
    static const ChannelHandlers HANDLERS = {on_received, on_drained, on_broken};
    Channel channel = {.handlers = &HANDLERS, .fd = fd, .tls = tls};
    Connection *connection = memory_new(1, sizeof *connection, &(Error){0});
    if (!connection) {
        channel_close(&channel);
        return;
    }
    *connection = (Connection){.transport = {send_frame, wake, welcomed, .close = start_closing},
                               .start.run = start,
                               .lobby = lobby,
                               .channel = channel};
    connection->channel.footprint = &connection->transport.footprint;
    lobby->shard->service->occupants++;
    loop_post(lobby->shard->loop, &connection->start);
}
