#include "server/transport/connection.h"

#include "common/base/clock.h"
#include "common/base/memory.h"

enum {
    CLOSING_MS = 5000, /* for the last replies to leave */
    LINGER_MS = 250    /* for the peer to read them and close its side */
};

static const char STOPPING[] = "the daemon is stopping";

static void destroy(Connection *connection)
{
    ConnectionPool *pool = connection->pool;
    const bool delayed_stop = connection->delays_stop;
    if (pool->protocol->destroy)
        pool->protocol->destroy(connection);
    TAILQ_REMOVE(connection->admitted ? &pool->admitted : &pool->pending, connection, link);
    pool->pending_count -= !connection->admitted;
    channel_close(&connection->channel);
    deadline_timer_destroy(&connection->timer);
    if (connection->input)
        evbuffer_free(connection->input);
    if (connection->wakeup)
        event_free(connection->wakeup);
    memory_wipe_free(connection, pool->protocol->size);
    pool->service->occupants -= delayed_stop;
}

static Deadline next_deadline(Connection *connection)
{
    const Config *config = connection->config;
    if (connection->phase != PHASE_OPEN)
        return (Deadline){connection->phase_ms +
                              (connection->phase == PHASE_CLOSING ? CLOSING_MS : LINGER_MS),
                          NULL};
    if (!connection->admitted)
        return (Deadline){connection->phase_ms + config->limits.handshake_ms,
                          "the handshake did not end in time (limits.handshake_time)"};
    if (connection->backlog_ms)
        return (Deadline){connection->backlog_ms + config->limits.frame_ms,
                          "the client does not read its replies (limits.frame_time)"};
    return connection->pool->protocol->deadline(connection);
}

static void arm(Connection *connection)
{
    deadline_timer_arm(&connection->timer, next_deadline(connection));
}

static void enter(Connection *connection, Phase phase)
{
    connection->phase = phase;
    connection->phase_ms = clock_steady_ms();
    arm(connection);
}

static void watch_backlog(Connection *connection)
{
    if (connection->backlog_ms ||
        connection->channel.unsent_bytes <= (size_t)connection->config->limits.backlog_bytes)
        return;
    connection->backlog_ms = clock_steady_ms();
    arm(connection);
}

/* Bytes just read are copied only if some were left from before, or are left now. */
static bool deliver(Connection *connection, Span input, bool *ready)
{
    struct evbuffer *buffer = connection->input;
    const size_t buffered = connection->input_bytes ? connection->input_bytes + input.size : 0;
    if (buffered && input.size && evbuffer_add(buffer, input.bytes, input.size) != 0)
        return false;
    if (buffered && !(input = (Span){evbuffer_pullup(buffer, -1), buffered}).bytes)
        return false;
    *ready = !connection->backlog_ms && connection->pool->protocol->receive(connection, &input);
    connection->input_bytes = input.size;
    return buffered ? evbuffer_drain(buffer, buffered - input.size) == 0
                    : !input.size || evbuffer_add(buffer, input.bytes, input.size) == 0;
}

static void take_input(Connection *connection, Span fresh)
{
    const Protocol *protocol = connection->pool->protocol;
    bool ready = false;
    if (!deliver(connection, fresh, &ready))
        protocol->fail(connection, CODE(BUSY), "out of memory");
    channel_pause(&connection->channel, !ready);
    if (ready && connection->channel.at_end && !connection->end_reported &&
        connection->phase == PHASE_OPEN) {
        connection->end_reported = true;
        protocol->end_input(connection);
    }
    arm(connection);
}

static void wind_down(Connection *connection)
{
    Channel *channel = &connection->channel;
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

static void on_received(Channel *channel, Span bytes)
{
    Connection *connection = CONTAINER_OF(channel, Connection, channel);
    watch_backlog(connection); /* TLS answers some records by itself */
    if (connection->phase == PHASE_OPEN)
        take_input(connection, bytes);
    else
        wind_down(connection);
}

static void on_drained(Channel *channel)
{
    Connection *connection = CONTAINER_OF(channel, Connection, channel);
    if (connection->backlog_ms || channel->paused || connection->phase != PHASE_OPEN)
        connection_wake(connection);
    connection->backlog_ms = 0;
}

static void on_broken(Channel *channel, const char *tls_reason)
{
    Connection *connection = CONTAINER_OF(channel, Connection, channel);
    ConnectionPool *pool = connection->pool;
    if (tls_reason && !connection->admitted && throttle_pass(&pool->throttle))
        log_write(pool->service->log, LEVEL_WARNING, "a TLS handshake failed: %s", tls_reason);
    destroy(connection);
}

static void on_wakeup(evutil_socket_t fd, short what, void *context)
{
    (void)fd;
    (void)what;
    on_received(&((Connection *)context)->channel, (Span){0});
}

static void on_timer(evutil_socket_t fd, short what, void *context)
{
    (void)fd;
    (void)what;
    Connection *connection = context;
    const Deadline deadline = next_deadline(connection);
    if (!deadline_timer_is_due(&connection->timer, deadline))
        return;
    if (connection->phase != PHASE_OPEN ||
        (connection->channel.tls && !connection->channel.secured))
        destroy(connection);
    else if (deadline.fault)
        connection->pool->protocol->fail(connection, CODE(TIMEOUT), deadline.fault);
    else
        connection_wake(connection);
}

static void evict(Connection *connection, Code code, const char *why)
{
    if (connection->phase == PHASE_OPEN)
        connection->pool->protocol->fail(connection, code, why);
    destroy(connection);
}

/* The oldest pending connection makes way, so that silent sockets cannot keep clients out. */
static void start(Job *job)
{
    Connection *connection = CONTAINER_OF(job, Connection, start);
    ConnectionPool *pool = connection->pool;
    if (pool->pending_count >= pool->pending_limit)
        evict(TAILQ_FIRST(&pool->pending), CODE(BUSY),
              "too many connections have yet to authenticate (limits.handshakes)");
    TAILQ_INSERT_TAIL(&pool->pending, connection, link);
    pool->pending_count++;
    connection->phase_ms = clock_steady_ms();
    if ((connection->input = evbuffer_new()) &&
        deadline_timer_init(&connection->timer, pool->loop, on_timer, connection) &&
        (connection->wakeup = event_new(loop_base(pool->loop), -1, 0, on_wakeup, connection)) &&
        channel_open(&connection->channel, pool->loop) &&
        (!pool->protocol->start || pool->protocol->start(connection)))
        arm(connection);
    else
        destroy(connection);
}

void connection_start(ConnectionPool *pool, int fd, const Address *peer, SSL *tls)
{
    static const ChannelHandlers HANDLERS = {on_received, on_drained, on_broken};
    Channel channel = {.handlers = &HANDLERS, .fd = fd, .tls = tls};
    Connection *connection = memory_new(1, pool->protocol->size, &(Error){0});
    if (!connection) {
        channel_close(&channel);
        return;
    }
    *connection = (Connection){pool,
                               pool->service->config,
                               *peer,
                               .start.run = start,
                               .channel = channel,
                               .delays_stop = pool->protocol->delays_stop};
    pool->service->occupants += connection->delays_stop;
    if (pool->protocol->accept)
        pool->protocol->accept(connection);
    if (pool->shard)
        loop_post(pool->loop, &connection->start);
    else
        start(&connection->start);
}

void connection_admit(Connection *connection)
{
    ConnectionPool *pool = connection->pool;
    if (connection->admitted)
        return;
    connection->admitted = true;
    TAILQ_REMOVE(&pool->pending, connection, link);
    TAILQ_INSERT_TAIL(&pool->admitted, connection, link);
    pool->pending_count--;
    arm(connection);
}

void connection_allow_stop(Connection *connection)
{
    connection->pool->service->occupants -= connection->delays_stop;
    connection->delays_stop = false;
}

void connection_send(Connection *connection, Span bytes)
{
    channel_send(&connection->channel, bytes);
    watch_backlog(connection);
}

void connection_wake(Connection *connection)
{
    event_active(connection->wakeup, 0, 0);
}

void connection_close(Connection *connection)
{
    if (connection->phase != PHASE_OPEN)
        return;
    enter(connection, PHASE_CLOSING);
    connection_wake(connection);
}

static void dismiss_pending(Job *job)
{
    ConnectionPool *pool = CONTAINER_OF(job, ConnectionPool, dismissal);
    while (!TAILQ_EMPTY(&pool->pending))
        evict(TAILQ_FIRST(&pool->pending), CODE(UNAVAILABLE), STOPPING);
}

void connections_dismiss_pending(ConnectionPool *pool)
{
    pool->dismissal.run = dismiss_pending;
    loop_post(pool->loop, &pool->dismissal);
}

void connections_clear(ConnectionPool *pool)
{
    ConnectionList *lists[] = {&pool->pending, &pool->admitted};
    for (size_t i = 0; i < COUNT_OF(lists); i++)
        for (Connection *each = TAILQ_FIRST(lists[i]), *next; each; each = next) {
            next = TAILQ_NEXT(each, link);
            evict(each, CODE(UNAVAILABLE), STOPPING);
        }
}
