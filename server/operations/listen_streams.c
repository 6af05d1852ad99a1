/* How clients reach a call that stays open. A stream that carries its own audio listens itself. A
 * media source's call must outlast any connection, so its listener moves to a client of its own,
 * and each backend's stream follows it by reading its events from the audit log. */
#include <string.h>

#include "server/calls/redirect.h"
#include "server/operations/listening.h"
#include "server/store/call_log.h"

enum {
    STATE_EVENTS = 500,
    FOLLOWED_EVENTS = 100000 /* more than a call can have */
};

typedef struct {
    Stream stream; /* it carries the OpenCall */
    Follower follower;
    uint32_t sent; /* the number of the latest event that the backend has */
    uint32_t read; /* of the latest that was looked for */
    int reported_seconds;
} Following;

/* The client of a listener that has no connection. */
typedef struct {
    Client client;
    OpenCall *call;
} Headless;

static bool read_events(Db *db, const char *reference, int64_t number, size_t limit,
                        Timbre__V1__CallState *state, Error *error)
{
    Span *packed;
    if (!call_log_read(db, reference, number, limit, &packed, &state->n_events, error) ||
        !(state->events = arena_take(&db->sql.arena, state->n_events, sizeof(void *), error)))
        return false;
    for (size_t i = 0; i < state->n_events; i++)
        if (!(state->events[i] =
                  message_unpack(&timbre__v1__event__descriptor, packed[i], &db->sql.arena, error)))
            return false;
    return true;
}

/* Following */

static bool send_events(Stream *stream, Db *db, Error *error)
{
    Following *following = (Following *)stream;
    Timbre__V1__CallState state = {MESSAGE(call_state)};
    if (!read_events(db, open_call_reference(stream->carried), open_call_number(stream->carried),
                     FOLLOWED_EVENTS, &state, error))
        return false;
    for (size_t i = 0; i < state.n_events; i++) {
        Timbre__V1__Event *event = state.events[i];
        const bool last = event->kind == PB(EVENT_KIND__EVENT_KIND_END);
        if (event->abandoned || (event->number <= following->sent && !last))
            continue;
        following->sent = event->number;
        if (!(last ? stream_reply : stream_emit)(stream, REPLY(EVENT, .event = event), error))
            return false;
    }
    return true;
}

static void catch_up(Stream *stream)
{
    Following *following = (Following *)stream;
    OpenCallStatus status = open_call_status(stream->carried);
    if (status.needed_seconds > 0 && (int)status.speech_seconds != following->reported_seconds) {
        following->reported_seconds = (int)status.speech_seconds;
        Timbre__V1__Progress progress = {MESSAGE(progress), .speech_seconds = status.speech_seconds,
                                         .needed_seconds = status.needed_seconds};
        client_send(stream->client, stream->id, REPLY(PROGRESS, .progress = &progress));
    }
    if (status.events > following->read) {
        following->read = status.events;
        stream_run(stream, (Step){LANE_URGENT, .store = send_events}, WEIGHT_REQUEST);
    } else if (status.code == CODE(ELSEWHERE)) {
        Timbre__V1__Failure failure = {MESSAGE(failure), .code = status.code,
                                       .message = status.failure.message, .server = status.server,
                                       .url = status.url};
        client_send(stream->client, stream->id, REPLY(FAILURE, .failure = &failure));
        stream_close(stream);
    } else if (status.code) {
        stream_fail(stream, status.code == CODE(UNAUTHENTICATED) ? CODE(UNAVAILABLE) : status.code,
                    "listening has stopped: %s", status.failure.message);
    }
}

static void unfollow(Stream *stream)
{
    open_call_unfollow(stream->carried, &((Following *)stream)->follower);
    open_call_release(stream->carried);
}

/* It takes over the caller's use of `call`. */
static void follow(Client *client, uint64_t id, OpenCall *call, uint32_t after)
{
    Following *following = (Following *)stream_open(client, id, sizeof *following);
    if (!following) {
        open_call_release(call);
        return;
    }
    Stream *stream = &following->stream;
    stream->carried = call;
    stream->resume = catch_up;
    stream->release = unfollow;
    following->follower.wakeup = &stream->wakeup;
    following->sent = after;
    following->reported_seconds = -1;
    open_call_follow(call, &following->follower);
    catch_up(stream);
}

/* Listening */

static void publish(Client *client, const Reply *reply)
{
    open_call_publish(((Headless *)client)->call, reply);
}

static void ignore(Client *client)
{
    (void)client;
}

static void fail_listener(Client *client, Code code, const char *message)
{
    if (!client->stream_count)
        return;
    client_send_failure(client, 0, code, message);
    stream_close(LIST_FIRST(&client->streams));
}

static void close_call(CallStream *call)
{
    open_call_close(open_call_of(call));
}

static void close_headless_call(CallStream *call)
{
    LIST_REMOVE(call->headless, link);
    close_call(call);
}

static bool go_headless(CallStream *call)
{
    static const ClientHooks HOOKS = {publish, ignore, ignore, fail_listener};
    Stream *stream = &call->stream;
    Shard *shard = stream->client->shard;
    Error error;
    Headless *headless = arena_take(&stream->arena, 1, sizeof *headless, &error);
    if (!headless) {
        stream_fail(stream, CODE(BUSY), "%s", error.message);
        return false;
    }
    *headless = (Headless){{&HOOKS, shard, .caller = stream->caller}, open_call_of(call)};
    LIST_INSERT_HEAD(&shard->clients, &headless->client, link);
    call->headless = &headless->client;
    call->on_release = close_headless_call;
    stream_move(stream, call->headless);
    return true;
}

void listen_start(CallStream *call)
{
    Stream *stream = &call->stream;
    Client *client = stream->client;
    const Timbre__V1__Listen *request = stream->request->listen;
    const char *id = call->media_id.text,
               *reference = *request->reference ? request->reference : id;
    Error error;
    if (!stream_check_name(stream, "the reference", reference, false, &error)) {
        stream_fail(stream, CODE(INVALID), "%s", error.message);
        return;
    }
    if (!call->occupied) {
        stream->carried =
            open_call_new(stream, call->audio, *id ? id : reference, reference, &error);
        if (!stream->carried) {
            stream_fail(stream, CODE(CONFLICT), "%s", error.message);
            return;
        }
        call->on_release = close_call;
        if (call->tap && !go_headless(call))
            return;
        call_stream_start(call, &LISTEN_PURPOSE);
    }
    if (!*id)
        return;
    OpenCall *open = open_call_find(&stream->service->open_calls, stream->caller.tenant, id);
    if (!open) {
        call_stream_start(call, &LISTEN_PURPOSE); /* which refuses an occupied call */
        return;
    }
    if (call->occupied)
        stream_move(stream, NULL);
    follow(client, stream->id, open, request->after);
}

bool listen_receive(Stream *stream, const Request *request)
{
    const CallStream *call = call_stream_of(stream);
    const bool follows = stream->release == unfollow;
    Error error;
    Code code;
    if (request->body_case == REQUEST(CLAIM) &&
        (follows || (call && call->purpose == &LISTEN_PURPOSE))) {
        /* A claim that crosses the call's end gets the END event for its answer. */
        if ((code = open_call_claim(stream->carried, stream->service->config,
                                    &stream->client->caller, request->claim, &error)) &&
            code != CODE(NOT_FOUND))
            stream_fail(stream, code, "%s", error.message);
    } else if (request->body_case == REQUEST(CLAIM)) {
        stream_fail(stream, CODE(OUT_OF_ORDER), "a claim must follow a Listen, or name its call");
    } else if (!follows) {
        return false;
    } else if (request->body_case == REQUEST(END)) {
        open_call_stop(stream->carried);
    } else if (request->body_case == REQUEST(CANCEL)) {
        stream_fail(stream, CODE(CANCELLED), "the stream has left the call");
    } else {
        stream_fail(stream, CODE(OUT_OF_ORDER),
                    "a media source's call takes only claims, an End or a cancel");
    }
    return true;
}

/* Requests */

bool serve_claim(Stream *stream, Db *db, Error *error)
{
    const Timbre__V1__Claim *request = stream->request->claim;
    if (!stream_check_name(stream, "the call's name", request->call, true, error))
        return false;
    OpenCall *call =
        open_call_find(&stream->service->open_calls, stream->caller.tenant, request->call);
    bool redirected = false;
    if (!call)
        return redirect_send(stream, db, request->call, &redirected, error) &&
               (redirected ||
                stream_refuse(stream, NOT_FOUND, error,
                              "this daemon is not listening to a call \"%s\"", request->call));
    stream->code = open_call_claim(call, stream->service->config, &stream->caller, request, error);
    open_call_release(call);
    return !stream->code && stream_reply(stream, REPLY(DONE, .done = EMPTY), error);
}

/* An accept stands only while the call is watched, and only its own daemon knows whether it is. */
bool serve_call_state(Stream *stream, Db *db, Error *error)
{
    const char *name = stream->request->call_state->name;
    if (!stream_check_name(stream, "the call's name", name, true, error))
        return false;
    OpenCall *call = open_call_find(&stream->service->open_calls, stream->caller.tenant, name);
    Timbre__V1__CallState state = {MESSAGE(call_state), .listening = call != NULL};
    int64_t number = call ? open_call_number(call) : 0;
    const bool read = (call || call_log_find(db, stream->caller.tenant, name, &number, error)) &&
                      (number || stream_refuse(stream, NOT_FOUND, error,
                                               "no call \"%s\" has been listened to", name)) &&
                      read_events(db, call ? open_call_reference(call) : name, number, STATE_EVENTS,
                                  &state, error);
    open_call_release(call);
    const Timbre__V1__Event *last =
        read && state.n_events ? state.events[state.n_events - 1] : NULL;
    state.ended = last && last->kind == PB(EVENT_KIND__EVENT_KIND_END);
    state.listening &= !state.ended;
    if (last && (state.listening || state.ended)) {
        state.accepted = last->accepted;
        state.n_accepted = last->n_accepted;
    }
    return read && stream_reply(stream, REPLY(CALL_STATE, .call_state = &state), error);
}
