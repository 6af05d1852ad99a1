/* The client's event loop: replies, broken connections and timeouts. */
#include <errno.h>
#include <poll.h>
#include <string.h>
#include <sys/epoll.h>
#include <unistd.h>

#include "client/lib/failure.h"
#include "client/lib/outcome.h"
#include "client/lib/route.h"
#include "common/base/memory.h"

int timbre_fd(const TimbreClient *client)
{
    return client->epoll_fd;
}

static TimbreError error_of(const Timbre__V1__Failure *failure)
{
    TimbreError error;
    const bool known = failure->code > 0 && (int)failure->code <= TIMBRE_ERROR_ELSEWHERE;
    failure_set(&error, known ? (TimbreErrorCode)failure->code : TIMBRE_ERROR_UNKNOWN,
                failure->message);
    error.retryable = failure->retryable;
    return error;
}

static void abandon(TimbreClient *client, Connection *connection, const TimbreError *error)
{
    connection->broken = true;
    if (connection == client->current && connection->call_count == 0)
        client->current = NULL; /* closed for being idle, which is no fault of the daemon's */
    route_avoid(client, connection);
    for (TimbreCall *call = TAILQ_FIRST(&client->calls); call; call = TAILQ_NEXT(call, link))
        if (call->connection == connection)
            route_recover(call, error, false);
}

static void handle_connection_reply(TimbreClient *client, Connection *connection,
                                    const Reply *reply)
{
    if (reply->body_case == REPLY(FAILURE)) {
        const TimbreError error = error_of(reply->failure);
        abandon(client, connection, &error);
    } else if (reply->body_case == REPLY(DRAINING)) {
        route_avoid(client, connection);
    } else if (reply->body_case == REPLY(WELCOME)) {
        for (TimbreCall *call = TAILQ_FIRST(&client->calls); call; call = TAILQ_NEXT(call, link))
            if (call->connection == connection)
                route_deliver(call);
    }
}

static void note_activity(TimbreCall *call)
{
    if (call->ended && call->connection)
        call->deadline_ms = clock_steady_ms() + call->client->settings->timeout_ms;
    route_note_update(call);
}

static bool queue_event(TimbreCall *call, const Timbre__V1__Event *event, Received received)
{
    call->resendable = false; /* another daemon would report it again */
    if (outcome_queue_event(call, event, received)) {
        note_activity(call);
        return true;
    }
    failure_set(&call->error, TIMBRE_ERROR_SYSTEM, strerror(ENOMEM));
    route_fail(call, &call->error);
    return false;
}

/* The events of a call's last message live as long as that does. */
static bool queue_last_events(TimbreCall *call, Reply *reply)
{
    const Received borrowed = {reply, NULL};
    for (size_t i = 0; reply->body_case == REPLY(CALL_STATE) && i < reply->call_state->n_events;
         i++)
        if (!queue_event(call, reply->call_state->events[i], borrowed))
            return false;
    return reply->body_case != REPLY(EVENT) || queue_event(call, reply->event, borrowed);
}

/* Returns whether the call kept the reply. */
static bool handle_call_reply(TimbreCall *call, Received received)
{
    const Reply *reply = received.message;
    if (reply->body_case == REPLY(PROGRESS)) {
        call->progress =
            (TimbreProgress){reply->progress->speech_seconds, reply->progress->needed_seconds};
        note_activity(call);
        return false;
    }
    if (reply->body_case == REPLY(EVENT) && reply->event->kind != PB(EVENT_KIND__EVENT_KIND_END))
        return queue_event(call, reply->event, received);
    if (reply->body_case == REPLY(FAILURE)) {
        const TimbreError error = error_of(reply->failure);
        /* A store that fails or is late may have committed all the same. */
        if (error.code != TIMBRE_ERROR_ELSEWHERE || !route_redirect(call, reply->failure->server))
            route_recover(call, &error, error.code != TIMBRE_ERROR_UNAVAILABLE);
        return false;
    }
    if (!route_succeed(call, received))
        return false;
    if (!queue_last_events(call, received.message))
        call->reply.message = NULL;
    return true;
}

static TimbreCall *find_call(TimbreClient *client, const Connection *connection, uint64_t stream)
{
    TimbreCall *call = TAILQ_FIRST(&client->calls);
    while (call && (call->stream != stream || call->connection != connection))
        call = TAILQ_NEXT(call, link);
    return call;
}

static void serve(TimbreClient *client, Connection *connection)
{
    connection_flush(connection);
    for (Received received; connection_receive(connection, &received);) {
        const uint64_t stream = received.message->stream;
        TimbreCall *call = stream ? find_call(client, connection, stream) : NULL;
        if (!stream)
            handle_connection_reply(client, connection, received.message);
        if (!call || !handle_call_reply(call, received))
            free(received.space);
    }
    if (!connection->welcomed) /* reading may have finished a TLS handshake */
        connection_flush(connection);
    route_wake_at(client, connection->deadline_ms);
}

static void time_out_call(TimbreCall *call)
{
    Error text;
    TimbreError error;
    error_format(&text, "%s did not answer in %g s", call->connection->server.name,
                 call->client->settings->timeout_ms / 1e3);
    failure_set(&error, TIMBRE_ERROR_TIMEOUT, text.message);
    route_avoid(call->client, call->connection);
    route_recover(call, &error, false);
}

static void check_deadlines(TimbreClient *client)
{
    const int64_t now_ms = clock_steady_ms();
    client->timer_ms = 0;
    for (Connection *each = LIST_FIRST(&client->connections); each; each = LIST_NEXT(each, link)) {
        if (!each->broken && each->deadline_ms && each->deadline_ms <= now_ms)
            connection_time_out(each);
        if (!each->broken)
            route_wake_at(client, each->deadline_ms);
    }
    for (TimbreCall *call = TAILQ_FIRST(&client->calls); call; call = TAILQ_NEXT(call, link)) {
        if (call->deadline_ms && call->deadline_ms <= now_ms)
            time_out_call(call);
        route_wake_at(client, call->deadline_ms);
    }
}

static void report_break(TimbreClient *client, Connection *connection)
{
    Error text = connection->failure;
    TimbreError error;
    error_add_context(&text, connection->welcomed ? "lost %s" : "cannot reach %s",
                      connection->server.name);
    failure_set(&error, connection->welcomed ? TIMBRE_ERROR_DISCONNECTED : TIMBRE_ERROR_UNREACHABLE,
                text.message);
    abandon(client, connection, &error);
}

static void close_spent_connections(TimbreClient *client)
{
    for (Connection *each = LIST_FIRST(&client->connections), *next; each; each = next) {
        next = LIST_NEXT(each, link);
        if (each->broken)
            report_break(client, each);
        if (each != client->current && each->call_count == 0) {
            LIST_REMOVE(each, link);
            connection_free(each);
        }
    }
}

void timbre_process(TimbreClient *client)
{
    struct epoll_event events[16];
    int count;
    do {
        bool timer_fired = false;
        count = epoll_wait(client->epoll_fd, events, COUNT_OF(events), 0);
        for (int i = 0; i < count; i++)
            if (events[i].data.ptr)
                serve(client, events[i].data.ptr);
            else
                timer_fired = true;
        if (timer_fired)
            check_deadlines(client);
        close_spent_connections(client);
    } while (count == COUNT_OF(events));
}

TimbreCall *timbre_next_update(TimbreClient *client)
{
    TimbreCall *call = TAILQ_FIRST(&client->updates);
    if (call) {
        TAILQ_REMOVE(&client->updates, call, update_link);
        call->updated = false;
    }
    return call;
}

bool timbre_call_wait(TimbreCall *call, TimbreError *error)
{
    while (!timbre_call_finished(call)) {
        struct pollfd watched = {.fd = timbre_fd(call->client), .events = POLLIN};
        if (TEMP_FAILURE_RETRY(poll(&watched, 1, -1)) < 0)
            return failure_set(error, TIMBRE_ERROR_SYSTEM, strerror(errno));
        timbre_process(call->client);
    }
    if (!call->reply.message && error)
        *error = call->error;
    return call->reply.message != NULL;
}
