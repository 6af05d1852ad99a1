#include "server/transport/http/api.h"

#include <openssl/crypto.h>
#include <string.h>

#include "common/base/memory.h"
#include "server/session/dispatch.h"
#include "server/transport/http/base64.h"
#include "server/transport/http/console.h"
#include "server/transport/http/response.h"

typedef struct {
    Http http;
    Transport transport;
    Session *session; /* NULL until a request has a token */
    Token token;      /* the session's, padded with zeros */
    bool welcomed;
    uint64_t requests;
    Exchange exchange;        /* its route is NULL for any other request */
    const SocketRoute *route; /* likewise */
    bool is_signed;
    WebSocket *socket;
} Api;

static ApiSite *site_of(const Api *api)
{
    return api->http.connection.pool->context;
}

/* A PBX can send a token only as the password of Basic authentication. That is taken nowhere else,
 * since a browser would remember it, and send it with other sites' requests. */
static bool read_token(const Api *api, Token *token)
{
    const char *header = http_header(&api->http, "Authorization");
    const char *given = header + strcspn(header, " ");
    given += strspn(given, " ");
    uint8_t pair[512] = {0};
    if (api->route && strncasecmp(header, "Basic ", 6) == 0) {
        base64_decode(span_of_text(given), pair, sizeof pair - 1);
        given = strchrnul((char *)pair, ':');
        given += *given == ':';
    } else if (strncasecmp(header, "Bearer ", 7) != 0) {
        given = "";
    }
    const size_t length = strlen(given);
    const bool plausible = length && length < sizeof token->text && wire_text_span(given) == length;
    *token = (Token){""};
    memcpy(token->text, given, plausible ? length : 0);
    explicit_bzero(pair, sizeof pair);
    return plausible;
}

static void log_in(Api *api)
{
    Http *http = &api->http;
    Token token;
    if (!read_token(api, &token)) {
        http_refuse(http, HTTP_STATUS_UNAUTHORIZED, CODE(UNAUTHENTICATED),
                    "send a credential's token in the header Authorization: Bearer TOKEN");
    } else if (!api->session || CRYPTO_memcmp(&token, &api->token, sizeof token) != 0) {
        session_free(api->session);
        api->token = token;
        api->welcomed = false;
        api->session = session_new(http->connection.pool->shard, &api->transport, &(Error){0});
        Timbre__V1__Hello hello = {MESSAGE(hello), .version = WIRE_VERSION, .token = token.text};
        if (api->session)
            session_receive(api->session, &(Request){MESSAGE(client_message),
                                                     .body_case = REQUEST(HELLO), .hello = &hello});
        else
            http_fail(&http->connection, CODE(BUSY), "out of memory");
    }
    explicit_bzero(&token, sizeof token);
}

static void start_socket(Api *api, const SocketRoute *route)
{
    Http *http = &api->http;
    ConnectionPool *pool = http->connection.pool;
    Error error;
    http->closing = true; /* after a refusal, since a signature gives it no session to count */
    if (!websocket_check_request(http))
        return;
    api->route = route;
    if (!route->check_signature || *http_header(http, "Authorization")) {
        log_in(api);
    } else if ((api->is_signed =
                    route->check_signature(http, site_of(api)->socket_context, &error))) {
        connection_admit(&http->connection);
    } else {
        if (throttle_pass(&pool->throttle))
            log_write(pool->service->log, LEVEL_WARNING, "refused %s: %s", route->path,
                      error.message);
        http_refuse(http, HTTP_STATUS_UNAUTHORIZED, CODE(UNAUTHENTICATED),
                    "the request is not validly signed; the daemon's log says why");
    }
}

static void start_operation(Api *api)
{
    Http *http = &api->http;
    char allow[96] = "";
    for (const Route *route = ROUTES; route->path; route++) {
        Span parameter;
        if (!route_matches(route, http_path(http), &parameter))
            continue;
        if (route->method == http->parser.method) {
            api->exchange = (Exchange){http, NULL, route, parameter, .stream = ++api->requests};
            log_in(api);
            api->exchange.session = api->session;
            return;
        }
        snprintf(allow + strlen(allow), sizeof allow - strlen(allow), "%s%s",
                 *allow ? ", " : "Allow: ", http_method_str(route->method));
    }
    if (!*allow) {
        http_refuse(http, HTTP_STATUS_NOT_FOUND, CODE(NOT_FOUND),
                    "there is no such path; /openapi.json lists them");
        return;
    }
    const Timbre__V1__Failure failure = {MESSAGE(failure), .code = CODE(UNSUPPORTED),
                                         .message = (char *)"the path does not take this method"};
    snprintf(allow + strlen(allow), sizeof allow - strlen(allow), "\r\n");
    http_send_failure(http, HTTP_STATUS_METHOD_NOT_ALLOWED, &failure, allow);
}

static void take_head(Http *http)
{
    Api *api = (Api *)http;
    exchange_clear(&api->exchange);
    api->route = NULL;
    api->is_signed = false;
    const SocketRoute *const *socket = site_of(api)->sockets;
    while (*socket && !http_path_is(http, (*socket)->path))
        socket++;
    const bool reads = http->parser.method == HTTP_GET || http->parser.method == HTTP_HEAD;
    if (*socket)
        start_socket(api, *socket);
    else if (reads && http_path_is(http, "/openapi.json"))
        http_respond(http, HTTP_STATUS_OK, "application/json", span_of_text(site_of(api)->openapi),
                     "");
    else if (!reads || !console_respond(http))
        start_operation(api);
}

static bool is_ready(Http *http)
{
    Api *api = (Api *)http;
    return api->is_signed || (api->welcomed && (api->route || exchange_is_ready(&api->exchange)));
}

static void take_body(Http *http, Span piece)
{
    exchange_take_body(&((Api *)http)->exchange, piece);
}

/* Like AudioSocket's, a call that no backend is using does not delay a stop. */
static void take_end(Http *http)
{
    Api *api = (Api *)http;
    if (!api->route)
        exchange_end_body(&api->exchange);
    else if (!api->is_signed && !(api->session->client.caller.credential.rights & RIGHT_MEDIA))
        http_refuse(http, HTTP_STATUS_FORBIDDEN, CODE(FORBIDDEN),
                    "the credential lacks the media right");
    else if ((api->socket = api->route->accept(
                  api->route, http,
                  api->is_signed ? TENANT_DEFAULT : api->session->client.caller.credential.tenant,
                  site_of(api)->socket_context)))
        connection_allow_stop(&http->connection);
}

/* A call's WebSocket outlives its session when the daemon drains, but not a revocation. */
static void take_failure(Api *api, const Reply *reply)
{
    Http *http = &api->http;
    const Timbre__V1__Failure *failure = reply->failure;
    if (api->route && (api->welcomed || api->is_signed) && failure->code != CODE(UNAUTHENTICATED))
        return;
    http->closing = true;
    if (api->socket)
        websocket_close(api->socket, failure->code, "its credential has been revoked");
    else if (http->stage == HTTP_STAGE_HEAD || http->responded)
        connection_close(&http->connection);
    else if (api->exchange.route)
        response_add_reply(&api->exchange, reply);
    else
        http_send_failure(http, http_status_of(failure->code), failure, "");
}

static void take_reply(Transport *transport, const Reply *reply)
{
    Api *api = CONTAINER_OF(transport, Api, transport);
    if (reply->body_case == PB(SERVER_MESSAGE__BODY_FAILURE) && reply->failure->closing)
        take_failure(api, reply);
    else if (api->exchange.route && reply->stream == api->exchange.stream &&
             api->http.stage != HTTP_STAGE_HEAD && !api->http.responded)
        response_add_reply(&api->exchange, reply);
}

static void wake(Transport *transport)
{
    connection_wake(&CONTAINER_OF(transport, Api, transport)->http.connection);
}

static void welcomed(Transport *transport)
{
    Api *api = CONTAINER_OF(transport, Api, transport);
    api->welcomed = true;
    connection_admit(&api->http.connection);
}

static bool start(Connection *connection)
{
    static const HttpHandler HANDLER = {take_head, is_ready, take_body, take_end};
    Api *api = (Api *)connection;
    api->transport = (Transport){take_reply, wake, welcomed, .close = wake};
    http_start(&api->http, &HANDLER);
    return true;
}

static bool receive(Connection *connection, Span *input)
{
    const Api *api = (Api *)connection;
    const bool ready = !api->socket && http_receive(connection, input);
    return api->socket ? websocket_receive(api->socket, input) : ready;
}

/* A client may close its side and still await the answer, unless that waits on a live call. */
static void end_input(Connection *connection)
{
    Api *api = (Api *)connection;
    api->http.closing = true;
    if (api->socket)
        websocket_end_input(api->socket);
    else if (api->http.stage != HTTP_STAGE_ENDED || exchange_is_live(&api->exchange))
        connection_close(connection);
}

static Deadline deadline(Connection *connection)
{
    const Api *api = (Api *)connection;
    if (api->socket)
        return websocket_deadline(api->socket);
    const bool streams = api->http.responding && !api->http.responded;
    return deadline_earlier(http_deadline(connection),
                            streams ? exchange_deadline(&api->exchange) : DEADLINE_NONE);
}

static void fail(Connection *connection, Code code, const char *why)
{
    const Api *api = (Api *)connection;
    if (api->socket)
        websocket_close(api->socket, code, why);
    else if (code == CODE(TIMEOUT) && api->session && !api->welcomed)
        http_fail(connection, CODE(UNAVAILABLE), "the store did not answer in time");
    else
        http_fail(connection, code, why);
}

static void destroy(Connection *connection)
{
    Api *api = (Api *)connection;
    exchange_clear(&api->exchange);
    session_free(api->session);
    if (api->socket)
        websocket_free(api->socket);
}

const Protocol API_PROTOCOL = {sizeof(Api), true,     NULL, start,  receive,
                               end_input,   deadline, fail, destroy};
