#include "server/session/dispatch.h"

#include "common/base/memory.h"
#include "server/operations/operations.h"
#include "server/operations/tenants.h"

typedef struct {
    unsigned rights; /* any of them will do */
    Lane lane;
    StoreStep step;
    const Purpose *purpose;
    bool shared; /* it concerns all tenants, so it is for the default one alone */
} Operation;

static const Operation OPERATIONS[] = {
    [REQUEST(VERIFY)] = {RIGHT_VERIFY, .purpose = &VERIFY_PURPOSE},
    [REQUEST(ENROLL)] = {RIGHT_ENROLL, .purpose = &ENROLL_PURPOSE},
    [REQUEST(IDENTIFY)] = {RIGHTS_FOR_FRAUD, .purpose = &IDENTIFY_PURPOSE},
    [REQUEST(WATCHLIST_ADD)] = {RIGHTS_FOR_FRAUD, .purpose = &WATCHLIST_ADD_PURPOSE},
    [REQUEST(STAFF_ADD)] = {RIGHTS_FOR_FRAUD, .purpose = &STAFF_ADD_PURPOSE},
    [REQUEST(LISTEN)] = {RIGHT_VERIFY, .purpose = &LISTEN_PURPOSE},
    [REQUEST(CLAIM)] = {RIGHT_VERIFY, LANE_URGENT, serve_claim, NULL},
    [REQUEST(CALL_STATE)] = {RIGHT_VERIFY | RIGHTS_TO_REVIEW, LANE_URGENT, serve_call_state, NULL},
    [REQUEST(PING)] = {RIGHT_ANY, LANE_URGENT, serve_ping, NULL},
    [REQUEST(WHOAMI)] = {RIGHT_ANY, LANE_URGENT, serve_whoami, NULL},
    [REQUEST(STATUS)] = {RIGHT_ANY, LANE_BULK, serve_status, NULL},
    [REQUEST(SHOW)] = {RIGHT_ANY, LANE_URGENT, serve_show, NULL},
    [REQUEST(LIST)] = {RIGHTS_TO_REVIEW, LANE_BULK, serve_list, NULL},
    [REQUEST(ERASE)] = {RIGHT_ADMIN, LANE_WRITE, serve_erase, NULL},
    [REQUEST(OPT_OUT)] = {RIGHT_ENROLL | RIGHT_ADMIN, LANE_WRITE, serve_opt_out, NULL},
    [REQUEST(LIFT_OPT_OUT)] = {RIGHT_ADMIN, LANE_WRITE, serve_lift_opt_out, NULL},
    [REQUEST(UNLOCK)] = {RIGHT_ADMIN, LANE_WRITE, serve_unlock, NULL},
    [REQUEST(AUDIT)] = {RIGHTS_TO_REVIEW | RIGHT_FRAUD, LANE_BACKGROUND, serve_audit, NULL},
    [REQUEST(MARK)] = {RIGHTS_FOR_FRAUD, LANE_WRITE, serve_mark, NULL},
    [REQUEST(REPORT)] = {RIGHTS_TO_REVIEW, LANE_BACKGROUND, serve_report, NULL},
    [REQUEST(LIVE_CALLS)] = {RIGHTS_TO_REVIEW, LANE_BULK, serve_live_calls, NULL},
    [REQUEST(CREDENTIAL_CREATE)] = {RIGHT_ADMIN, LANE_WRITE, serve_credential_create, NULL},
    [REQUEST(CREDENTIAL_LIST)] = {RIGHT_ADMIN, LANE_BULK, serve_credential_list, NULL},
    [REQUEST(CREDENTIAL_REVOKE)] = {RIGHT_ADMIN, LANE_WRITE, serve_credential_revoke, NULL},
    [REQUEST(KEY_ROTATE)] = {RIGHT_ADMIN, LANE_WRITE, serve_key_rotate, .shared = true},
    [REQUEST(KEY_LIST)] = {RIGHT_ADMIN, LANE_BACKGROUND, serve_key_list, .shared = true},
    [REQUEST(KEY_DROP)] = {RIGHT_ADMIN, LANE_WRITE, serve_key_drop, .shared = true},
    [REQUEST(BACKUP)] = {RIGHT_ADMIN, LANE_BACKGROUND, serve_backup, .shared = true},
    [REQUEST(WATCHLIST_LIST)] = {RIGHTS_FOR_FRAUD, LANE_BULK, serve_watchlist_list, NULL},
    [REQUEST(WATCHLIST_REMOVE)] = {RIGHTS_FOR_FRAUD, LANE_WRITE, serve_watchlist_remove, NULL},
    [REQUEST(STAFF_LIST)] = {RIGHTS_FOR_FRAUD, LANE_BULK, serve_staff_list, NULL},
    [REQUEST(STAFF_REMOVE)] = {RIGHTS_FOR_FRAUD, LANE_WRITE, serve_staff_remove, NULL},
    [REQUEST(FLAGGED_LIST)] = {RIGHTS_FOR_FRAUD, LANE_BACKGROUND, serve_flagged_list, NULL},
    [REQUEST(FLAGGED_WATCH)] = {RIGHTS_FOR_FRAUD, LANE_WRITE, serve_flagged_watch, NULL},
    [REQUEST(FLAGGED_REMOVE)] = {RIGHTS_FOR_FRAUD, LANE_WRITE, serve_flagged_remove, NULL},
    [REQUEST(RELOAD)] = {RIGHT_ADMIN, LANE_BACKGROUND, serve_reload, .shared = true},
    [REQUEST(TENANT_CREATE)] = {RIGHT_ADMIN, LANE_WRITE, serve_tenant_create, .shared = true},
    [REQUEST(TENANT_SET)] = {RIGHT_ADMIN, LANE_WRITE, serve_tenant_set, .shared = true},
    [REQUEST(TENANT_LIST)] = {RIGHT_ADMIN, LANE_BACKGROUND, serve_tenant_list, .shared = true},
    [REQUEST(TENANT_DELETE)] = {RIGHT_ADMIN, LANE_WRITE, serve_tenant_delete, .shared = true},
    [REQUEST(EXPORT_SPEAKER)] = {RIGHTS_TO_REVIEW, LANE_WRITE, serve_export, NULL},
};

/* NULL for a message that only feeds a call. */
static const Operation *operation_of(const Request *request)
{
    const size_t index = request->body_case;
    if (index == REQUEST(CLAIM) && !*request->claim->call)
        return NULL;
    return index < COUNT_OF(OPERATIONS) && OPERATIONS[index].rights ? &OPERATIONS[index] : NULL;
}

static bool opens_stream(const Request *request)
{
    const Operation *operation = operation_of(request);
    return request->body_case == REQUEST(OPEN) || (operation && operation->step);
}

void session_refuse(Session *session, uint64_t stream, Code code, const char *message)
{
    Stream *open = stream_find(&session->client, stream);
    session->highest_stream = MAX(session->highest_stream, stream);
    if (!session->client.caller.credential.id)
        session_fail(session, code, "%s", message);
    else if (open)
        stream_fail(open, code, "%s", message);
    else
        client_send_failure(&session->client, stream, code, message);
}

static bool check_right(Stream *stream, const Request *request)
{
    const bool migrates = request->body_case == REQUEST(VERIFY) && request->verify->migrate;
    const unsigned rights = migrates ? RIGHT_ENROLL : operation_of(request)->rights;
    if (!(stream->caller.credential.rights & rights))
        stream_fail(stream, CODE(FORBIDDEN), "the credential \"%s\" lacks the %s right",
                    stream->caller.credential.name, rights_text(rights, " or ").text);
    else if (operation_of(request)->shared && stream->caller.credential.tenant != TENANT_DEFAULT)
        stream_fail(stream, CODE(FORBIDDEN),
                    "this concerns all tenants, so it needs an admin of the default one");
    return stream->client != NULL;
}

static bool keep_request(Stream *stream, const Request *request)
{
    Error error;
    stream->request = message_copy(&request->base, &stream->arena, &error);
    if (!stream->request)
        stream_fail(stream, CODE(BUSY), "%s", error.message);
    return stream->request != NULL;
}

static void start_request(Session *session, const Request *request, Lane lane, StoreStep step)
{
    Stream *stream = stream_open(&session->client, request->stream, sizeof *stream);
    if (stream && (!operation_of(request) || check_right(stream, request)) &&
        keep_request(stream, request) &&
        (request->body_case != REQUEST(BACKUP) || backup_join(stream)))
        stream_run(stream, (Step){lane, .store = step}, WEIGHT_REQUEST);
}

static void open_stream(Session *session, const Request *request)
{
    Client *client = &session->client;
    const uint64_t id = request->stream;
    const Operation *operation = operation_of(request);
    session->highest_stream = MAX(session->highest_stream, id);
    if (stream_find(client, id))
        session_refuse(session, id, CODE(OUT_OF_ORDER), "the stream is already open");
    else if (client->shard->draining)
        session_refuse(session, id, CODE(UNAVAILABLE), "the daemon is stopping");
    else if (client->stream_count >= (size_t)client->shard->service->config->limits.streams)
        session_refuse(session, id, CODE(BUSY),
                       "the connection has its most open streams (limits.streams)");
    else if (operation)
        start_request(session, request, operation->lane, operation->step);
    else
        call_stream_open(client, id, request->open);
}

/* False if the call has yet to take all of the message, which then holds what is left. */
static bool feed_call(Session *session, Request *request)
{
    Stream *stream = stream_find(&session->client, request->stream);
    CallStream *call = stream ? call_stream_of(stream) : NULL;
    const Operation *operation = operation_of(request);
    if (stream && listen_receive(stream, request))
        return true;
    if (!call) {
        if (stream || request->stream > session->highest_stream)
            session_refuse(session, request->stream, CODE(OUT_OF_ORDER),
                           "a call must start with an Open");
    } else if (!operation) {
        if (session->client.stream_count == 1)
            session->transport->footprint = call_stream_footprint(call);
        return call_stream_receive(call, request);
    } else if (call->purpose) {
        stream_fail(stream, CODE(OUT_OF_ORDER), "the call already has a purpose");
    } else if (check_right(stream, request) && keep_request(stream, request)) {
        if (operation->purpose == &LISTEN_PURPOSE)
            listen_start(call);
        else
            call_stream_start(call, operation->purpose);
    }
    return true;
}

static void feed_call_or_hold(Session *session, Request rest)
{
    OwnedRequest *held = &session->held;
    Error error;
    if (!feed_call(session, &rest) &&
        !(held->request = message_copy(&rest.base, &held->arena, &error)))
        session_fail(session, CODE(BUSY), "%s", error.message);
}

static void greet(Session *session, const Request *request)
{
    session->greeted = true;
    if (request->body_case == REQUEST(HELLO))
        start_request(session, request, LANE_URGENT, serve_hello);
    else
        session_fail(session, CODE(UNAUTHENTICATED),
                     "the first message must be a Hello with a token");
}

/* Audio, which is most messages, has no inner message to search. */
static bool has_unknown_fields(const Request *request)
{
    return request->body_case == REQUEST(AUDIO) ? request->base.n_unknown_fields > 0
                                                : wire_has_unknown_fields(&request->base);
}

void session_receive(Session *session, const Request *request)
{
    if (!session->greeted)
        greet(session, request);
    else if (has_unknown_fields(request))
        session_refuse(session, request->stream, CODE(UNSUPPORTED),
                       "the message has a field that this daemon does not know");
    else if (request->body_case == REQUEST(_NOT_SET))
        session_refuse(session, request->stream, CODE(MALFORMED), "the message has no body");
    else if (request->body_case == REQUEST(HELLO))
        session_refuse(session, request->stream, CODE(OUT_OF_ORDER),
                       "only the first message may be a Hello");
    else if (request->stream == 0)
        session_refuse(session, 0, CODE(INVALID), "streams are numbered from 1");
    else if (opens_stream(request))
        open_stream(session, request);
    else
        feed_call_or_hold(session, *request);
}

bool session_ready(Session *session)
{
    const Client *client = &session->client;
    if (session->held.request && !client->closed && feed_call(session, session->held.request)) {
        session->held.request = NULL;
        arena_clear(&session->held.arena);
    }
    return !client->closed && !session->held.request && client->load < WEIGHT_LIMIT &&
           (!session->greeted || client->caller.credential.id);
}
