#include "client/lib/route.h"

#include <sys/timerfd.h>

#include "client/lib/failure.h"
#include "client/lib/outcome.h"

enum {
    RESEND_LIMIT_BYTES = 4 << 20,
    MAX_REDIRECTS = 3
};

void route_wake_at(TimbreClient *client, int64_t time_ms)
{
    if (!time_ms || (client->timer_ms && client->timer_ms <= time_ms))
        return;
    client->timer_ms = time_ms;
    const struct itimerspec when = {
        .it_value = {(time_t)(time_ms / 1000), (long)(time_ms % 1000) * 1000000}};
    timerfd_settime(client->timer_fd, TFD_TIMER_ABSTIME, &when, NULL);
}

void route_note_update(TimbreCall *call)
{
    if (!call->updated)
        TAILQ_INSERT_TAIL(&call->client->updates, call, update_link);
    call->updated = true;
}

void route_detach(TimbreCall *call)
{
    Connection *connection = call->connection;
    if (connection && --connection->call_count == 0 && connection != call->client->current)
        route_wake_at(call->client, 1);
    call->connection = NULL;
    call->delivered = false;
    call->deadline_ms = 0;
}

static void finish(TimbreCall *call)
{
    route_detach(call);
    buffer_release(&call->frames);
    route_note_update(call);
}

bool route_succeed(TimbreCall *call, Received reply)
{
    if (call->expected != ANY_REPLY && reply.message->body_case != call->expected) {
        failure_set(&call->error, TIMBRE_ERROR_MALFORMED,
                    "the daemon's reply is of the wrong kind");
        route_fail(call, &call->error);
        return false;
    }
    call->reply = reply;
    outcome_publish(call);
    finish(call);
    return true;
}

void route_fail(TimbreCall *call, const TimbreError *error)
{
    call->error = *error;
    finish(call);
    route_wake_at(call->client, 1); /* this may be outside timbre_process */
}

static void watch_connection(TimbreClient *client, const Connection *connection)
{
    route_wake_at(client, connection->broken ? 1 : connection->deadline_ms);
}

/* A media source's call has no audio among its frames, and may be redirected. */
static bool keeps_frames(const TimbreCall *call)
{
    return call->resendable || call->from_media_source;
}

void route_deliver(TimbreCall *call)
{
    Connection *connection = call->connection;
    Buffer *frames = &call->frames;
    if (!connection->welcomed)
        return;
    const size_t sent = call->delivered ? call->frames_sent : 0;
    connection_send(connection, buffer_front(frames) + sent, buffer_size(frames) - sent);
    call->delivered = true;
    call->resendable &= buffer_size(frames) <= RESEND_LIMIT_BYTES;
    if (!keeps_frames(call))
        buffer_consume(frames, buffer_size(frames));
    call->frames_sent = buffer_size(frames);
    if (call->ended && call->claimed)
        call->deadline_ms = clock_steady_ms() + call->client->settings->timeout_ms;
    route_wake_at(call->client, call->deadline_ms);
    watch_connection(call->client, connection);
}

static Connection *connect_to(TimbreClient *client, const Endpoint *server, Error *error)
{
    Connection *connection = connection_new(client->settings, server, client->epoll_fd, error);
    if (connection) {
        LIST_INSERT_HEAD(&client->connections, connection, link);
        watch_connection(client, connection);
    }
    return connection;
}

static void join(TimbreCall *call, Connection *connection)
{
    call->connection = connection;
    connection->call_count++;
    if (buffer_size(&call->frames))
        route_deliver(call);
}

void route_start(TimbreCall *call)
{
    TimbreClient *client = call->client;
    Error error;
    if (client->current || (client->current = connect_to(
                                client, &client->settings->servers[client->server], &error))) {
        join(call, client->current);
        return;
    }
    failure_set(&call->error, TIMBRE_ERROR_SYSTEM, error.message);
    route_fail(call, &call->error);
}

/* A client that was set up without TLS does not take its token beyond loopback. */
bool route_redirect(TimbreCall *call, const char *address)
{
    const Settings *settings = call->client->settings;
    Endpoint server;
    Error error;
    if (!keeps_frames(call) || call->redirects++ == MAX_REDIRECTS ||
        !endpoints_parse(address, NULL, &server, 1, &(size_t){0}, &error) ||
        (settings_use_tls(settings, &server) && !settings->tls))
        return false;
    Connection *connection = connect_to(call->client, &server, &error);
    if (connection) {
        route_detach(call);
        join(call, connection);
    }
    return connection != NULL;
}

void route_avoid(TimbreClient *client, const Connection *connection)
{
    if (connection != client->current)
        return;
    client->current = NULL;
    client->server = (client->server + 1) % client->settings->server_count;
}

/* Each daemon gets one try. One that went away gets another, as a load balancer may be in front. */
static bool take_try(TimbreCall *call, const TimbreError *error)
{
    if (call->tries_left) {
        call->tries_left--;
        return true;
    }
    const bool went_away =
        error->code == TIMBRE_ERROR_DISCONNECTED || error->code == TIMBRE_ERROR_UNAVAILABLE;
    const bool spare = went_away && !call->spare_try_used;
    call->spare_try_used = true;
    return spare;
}

/* Where no daemon can be reached, the error gives the cause for each. */
static TimbreError add_history(const TimbreCall *call, const TimbreError *error)
{
    TimbreError combined = *error;
    if (error->code == TIMBRE_ERROR_UNREACHABLE && *call->error.message) {
        Error text;
        error_format(&text, "%s; %s", call->error.message, error->message);
        failure_set(&combined, call->error.code, text.message);
        combined.retryable = true;
    }
    return combined;
}

void route_recover(TimbreCall *call, const TimbreError *error, bool refused)
{
    const bool harmless = refused || call->repeatable || !call->ended;
    const bool possible = !call->delivered || (call->resendable && harmless);
    call->error = add_history(call, error);
    if (!error->retryable || !possible || !take_try(call, error)) {
        route_fail(call, &call->error);
        return;
    }
    route_avoid(call->client, call->connection);
    route_detach(call);
    route_start(call);
}
