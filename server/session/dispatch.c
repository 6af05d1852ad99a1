/* What a session does with each message. */
#include <string.h>

#include "common/base/memory.h"
#include "server/operations/operations.h"

enum {
    SHORT_MESSAGE_BYTES = 4096, /* up to here, a message is decoded on the stack */
    SHORT_SPACE_BYTES = 8192
};

typedef struct {
    unsigned rights; /* any of them will do */
    Lane lane;
    Step step;
    const Purpose *purpose;
} Operation;

static const Operation OPERATIONS[] = {
    [REQUEST(VERIFY)] = {RIGHT_VERIFY, .purpose = &VERIFY_PURPOSE},
    [REQUEST(ENROLL)] = {RIGHT_ENROLL, .purpose = &ENROLL_PURPOSE},
    [REQUEST(IDENTIFY)] = {RIGHT_ADMIN, .purpose = &IDENTIFY_PURPOSE},
    [REQUEST(WATCHLIST_ADD)] = {RIGHT_ADMIN, .purpose = &WATCHLIST_ADD_PURPOSE},
    [REQUEST(PING)] = {RIGHT_ANY, LANE_URGENT, serve_ping, NULL},
    [REQUEST(STATUS)] = {RIGHT_ANY, LANE_BULK, serve_status, NULL},
    [REQUEST(SHOW)] = {RIGHT_ANY, LANE_URGENT, serve_show, NULL},
    [REQUEST(LIST)] = {RIGHT_ADMIN, LANE_BULK, serve_list, NULL},
    [REQUEST(ERASE)] = {RIGHT_ADMIN, LANE_WRITE, serve_erase, NULL},
    [REQUEST(OPT_OUT)] = {RIGHT_ENROLL | RIGHT_ADMIN, LANE_WRITE, serve_opt_out, NULL},
    [REQUEST(LIFT_OPT_OUT)] = {RIGHT_ADMIN, LANE_WRITE, serve_lift_opt_out, NULL},
    [REQUEST(UNLOCK)] = {RIGHT_ADMIN, LANE_WRITE, serve_unlock, NULL},
    [REQUEST(AUDIT)] = {RIGHT_ADMIN, LANE_BACKGROUND, serve_audit, NULL},
    [REQUEST(CREDENTIAL_CREATE)] = {RIGHT_ADMIN, LANE_WRITE, serve_credential_create, NULL},
    [REQUEST(CREDENTIAL_LIST)] = {RIGHT_ADMIN, LANE_BULK, serve_credential_list, NULL},
    [REQUEST(CREDENTIAL_REVOKE)] = {RIGHT_ADMIN, LANE_WRITE, serve_credential_revoke, NULL},
    [REQUEST(KEY_ROTATE)] = {RIGHT_ADMIN, LANE_WRITE, serve_key_rotate, NULL},
    [REQUEST(KEY_LIST)] = {RIGHT_ADMIN, LANE_BACKGROUND, serve_key_list, NULL},
    [REQUEST(KEY_DROP)] = {RIGHT_ADMIN, LANE_WRITE, serve_key_drop, NULL},
    [REQUEST(BACKUP)] = {RIGHT_ADMIN, LANE_BACKGROUND, serve_backup, NULL},
    [REQUEST(WATCHLIST_LIST)] = {RIGHT_ADMIN, LANE_BULK, serve_watchlist_list, NULL},
    [REQUEST(WATCHLIST_REMOVE)] = {RIGHT_ADMIN, LANE_WRITE, serve_watchlist_remove, NULL},
    [REQUEST(RELOAD)] = {RIGHT_ADMIN, LANE_BACKGROUND, serve_reload, NULL},
};

/* NULL for a message that only feeds a call. */
static const Operation *operation_of(const Request *request)
{
    const size_t index = request->body_case;
    return index < COUNT_OF(OPERATIONS) && OPERATIONS[index].rights ? &OPERATIONS[index] : NULL;
}

static bool opens_stream(const Request *request)
{
    const Operation *operation = operation_of(request);
    return request->body_case == REQUEST(OPEN) || (operation && operation->step);
}

/* Ends the stream, whether or not it is open. */
static void refuse(Session *session, uint64_t id, Code code, const char *message)
{
    Stream *stream = stream_find(session, id);
    session->highest_stream = MAX(session->highest_stream, id);
    if (!session->caller.credential.id)
        session_fail(session, code, "%s", message);
    else if (stream)
        stream_fail(stream, code, "%s", message);
    else
        session_send_failure(session, id, code, message);
}

static bool check_right(Stream *stream, const Request *request)
{
    const bool migrates = request->body_case == REQUEST(VERIFY) && request->verify->migrate;
    const unsigned rights = migrates ? RIGHT_ENROLL : operation_of(request)->rights;
    if (stream->caller.credential.rights & rights)
        return true;
    stream_fail(stream, CODE(FORBIDDEN), "the credential \"%s\" lacks the %s right",
                stream->caller.credential.name,
                rights & RIGHT_VERIFY   ? "verify"
                : rights & RIGHT_ENROLL ? "enroll"
                                        : "admin");
    return false;
}

static void take_parcel(Parcel *to, Parcel *from)
{
    *to = *from;
    *from = (Parcel){0};
}

static void start_request(Session *session, Parcel *parcel, Lane lane, Step step)
{
    const Request *request = parcel->request;
    Stream *stream = stream_open(session, request->stream, sizeof *stream);
    if (!stream || (operation_of(request) && !check_right(stream, request)))
        return;
    take_parcel(&stream->parcel, parcel);
    if (request->body_case == REQUEST(BACKUP) && !backup_join(stream))
        return;
    stream_run(stream, lane, step, WEIGHT_REQUEST);
}

static void open_stream(Session *session, Parcel *parcel)
{
    const Request *request = parcel->request;
    const uint64_t id = request->stream;
    const Operation *operation = operation_of(request);
    session->highest_stream = MAX(session->highest_stream, id);
    if (stream_find(session, id))
        refuse(session, id, CODE(OUT_OF_ORDER), "the stream is already open");
    else if (session->shard->draining)
        refuse(session, id, CODE(UNAVAILABLE), "the daemon is stopping");
    else if (session->stream_count >= (size_t)session->shard->service->config->limits.streams)
        refuse(session, id, CODE(BUSY),
               "the connection has its most open streams (limits.streams)");
    else if (operation)
        start_request(session, parcel, operation->lane, operation->step);
    else
        call_stream_open(session, id, request->open);
}

/* False if the call has yet to take all of the message. */
static bool feed_call(Session *session, Parcel *parcel)
{
    Request *request = parcel->request;
    Stream *stream = stream_find(session, request->stream);
    CallStream *call = stream ? call_stream_of(stream) : NULL;
    const Operation *operation = operation_of(request);
    if (!call) {
        if (stream || request->stream > session->highest_stream)
            refuse(session, request->stream, CODE(OUT_OF_ORDER), "a call must start with an Open");
    } else if (!operation) {
        return call_stream_receive(call, request);
    } else if (call->purpose) {
        stream_fail(stream, CODE(OUT_OF_ORDER), "the call already has a purpose");
    } else if (check_right(stream, request)) {
        take_parcel(&stream->parcel, parcel);
        call_stream_claim(call, operation->purpose);
    }
    return true;
}

static void greet(Session *session, Parcel *parcel)
{
    session->greeted = true;
    if (parcel->request->body_case == REQUEST(HELLO))
        start_request(session, parcel, LANE_URGENT, serve_hello);
    else
        session_fail(session, CODE(UNAUTHENTICATED),
                     "the first message must be a Hello with a token");
}

/* As feed_call. It takes the parcel over if it needs it. */
static bool dispatch(Session *session, Parcel *parcel)
{
    const Request *request = parcel->request;
    if (!session->greeted)
        greet(session, parcel);
    else if (wire_has_unknown_fields(&request->base))
        refuse(session, request->stream, CODE(UNSUPPORTED),
               "the message has a field that this daemon does not know");
    else if (request->body_case == REQUEST(_NOT_SET))
        refuse(session, request->stream, CODE(MALFORMED), "the message has no body");
    else if (request->body_case == REQUEST(HELLO))
        refuse(session, request->stream, CODE(OUT_OF_ORDER),
               "only the first message may be a Hello");
    else if (request->stream == 0)
        refuse(session, 0, CODE(INVALID), "streams are numbered from 1");
    else if (opens_stream(request))
        open_stream(session, parcel);
    else
        return feed_call(session, parcel);
    return true;
}

static Request *decode(Span message, void *space, size_t space_bytes, Error *error)
{
    return (Request *)wire_decode(&timbre__v1__client_message__descriptor, message.bytes,
                                  message.size, space, space_bytes, error);
}

/* A live call's packets, which are most messages, are taken without allocating. Returns whether
 * that is all; if not, `*taken_bytes` of the message's audio are. */
static bool receive_short_audio(Session *session, Span message, size_t *taken_bytes)
{
    if (message.size > SHORT_MESSAGE_BYTES)
        return false;
    max_align_t space[SHORT_SPACE_BYTES / sizeof(max_align_t)];
    Error error;
    Request *request = decode(message, space, sizeof space, &error);
    if (!request || request->body_case != REQUEST(AUDIO) || request->base.n_unknown_fields)
        return false;
    Stream *stream = stream_find(session, request->stream);
    CallStream *call = stream ? call_stream_of(stream) : NULL;
    const size_t size = request->audio.len;
    const bool whole = call && call_stream_receive(call, request);
    if (whole && session->stream_count == 1)
        session->transport->footprint = call_stream_footprint(call, session);
    *taken_bytes = size - request->audio.len;
    return whole;
}

void session_receive(Session *session, Span message)
{
    size_t taken_bytes = 0;
    if (session->closed || receive_short_audio(session, message, &taken_bytes))
        return;
    Error error;
    Parcel parcel = {.space_bytes =
                         wire_space_bytes(&timbre__v1__client_message__descriptor, message.size)};
    parcel.space = memory_new(parcel.space_bytes, 1, &error);
    parcel.request =
        parcel.space ? decode(message, parcel.space, parcel.space_bytes, &error) : NULL;
    if (parcel.request && taken_bytes) {
        parcel.request->audio.data += taken_bytes;
        parcel.request->audio.len -= taken_bytes;
    }
    if (!parcel.request)
        refuse(session, wire_peek_stream(message.bytes, message.size),
               parcel.space ? CODE(MALFORMED) : CODE(BUSY), error.message);
    else if (!dispatch(session, &parcel))
        take_parcel(&session->held, &parcel);
    parcel_clear(&parcel);
}

bool session_ready(Session *session)
{
    if (session->held.request && !session->closed && feed_call(session, &session->held))
        parcel_clear(&session->held);
    return !session->closed && !session->held.request && session->load < WEIGHT_LIMIT &&
           (!session->greeted || session->caller.credential.id);
}

void session_refuse_oversized(Session *session, size_t size, Span start)
{
    Error why;
    error_format(
        &why, "a message of %zu bytes is over the limit of %zu%s", size,
        session_message_limit(session),
        session->greeted
            ? ""
            : "; this port expects Timbre's protocol, without TLS unless it has a certificate");
    refuse(session, wire_peek_stream(start.bytes, start.size), CODE(TOO_LARGE), why.message);
}
