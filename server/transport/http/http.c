#include "server/transport/http/http.h"

#include <limits.h>
#include <string.h>

#include "common/base/clock.h"
#include "common/base/memory.h"
#include "common/console/text.h"
#include "proto/json.h"

/* The parser's callbacks only record what it found, and pause it where a handler must run. */

static int keep(Http *http, const char *bytes, size_t size, bool starts_string)
{
    if (http->stage != HTTP_STAGE_HEAD)
        return 0; /* a trailer */
    while (starts_string && http->head_bytes && strchr(" \t", http->head[http->head_bytes - 1]) &&
           http->head[http->head_bytes - 1])
        http->head[--http->head_bytes] = '\0';
    http->head_bytes += starts_string;
    if (http->head_bytes + size + 2 > sizeof http->head)
        return 1;
    memcpy(http->head + http->head_bytes, bytes, size);
    http->head_bytes += size;
    return 0;
}

static int on_target(http_parser *parser, const char *bytes, size_t size)
{
    Http *http = parser->data;
    if (!http->head_bytes)
        http->since_ms = clock_steady_ms();
    http->in_value = true;
    return keep(http, bytes, size, false);
}

static int on_name(http_parser *parser, const char *bytes, size_t size)
{
    Http *http = parser->data;
    const bool starts = http->in_value;
    http->in_value = false;
    return keep(http, bytes, size, starts);
}

static int on_value(http_parser *parser, const char *bytes, size_t size)
{
    Http *http = parser->data;
    const bool starts = !http->in_value;
    http->in_value = true;
    return keep(http, bytes, size, starts);
}

static int on_head_end(http_parser *parser)
{
    Http *http = parser->data;
    const int full = keep(http, "", 0, true);
    http->stage = HTTP_STAGE_BODY;
    http_parser_pause(parser, 1);
    return -full;
}

static int on_body(http_parser *parser, const char *bytes, size_t size)
{
    ((Http *)parser->data)->piece = (Span){(const uint8_t *)bytes, size};
    http_parser_pause(parser, 1);
    return 0;
}

static int on_end(http_parser *parser)
{
    ((Http *)parser->data)->stage = HTTP_STAGE_ENDED;
    http_parser_pause(parser, 1);
    return 0;
}

static void send_text(Http *http, const char *text)
{
    connection_send(&http->connection, span_of_text(text));
}

static void take_head(Http *http)
{
    const http_parser *parser = &http->parser;
    http->since_ms = clock_steady_ms();
    http->closing |= !http_should_keep_alive(parser) || parser->http_minor == 0;
    http->has_body = parser->flags & F_CHUNKED ||
                     (parser->content_length > 0 && parser->content_length != ULLONG_MAX);
    http->owes_continue =
        http->has_body && strcasecmp(http_header(http, "Expect"), "100-continue") == 0;
    http->handler->head(http);
}

static void refuse_syntax(Http *http, enum http_errno failure)
{
    const bool too_long = failure < HPE_INVALID_EOF_STATE || failure == HPE_HEADER_OVERFLOW;
    Error why;
    if (too_long)
        error_format(&why, "the request's head is over the limit of %d bytes", HTTP_HEAD_BYTES);
    else
        error_format(&why, "the request is not HTTP/1.1: %s", http_errno_description(failure));
    http->closing = true;
    http_refuse(http,
                too_long ? HTTP_STATUS_REQUEST_HEADER_FIELDS_TOO_LARGE : HTTP_STATUS_BAD_REQUEST,
                too_long ? CODE(TOO_LARGE) : CODE(MALFORMED), why.message);
    connection_close(&http->connection);
}

static void parse(Http *http, Span *input)
{
    static const http_parser_settings CALLBACKS = {.on_url = on_target,
                                                   .on_header_field = on_name,
                                                   .on_header_value = on_value,
                                                   .on_headers_complete = on_head_end,
                                                   .on_body = on_body,
                                                   .on_message_complete = on_end};
    const HttpStage before = http->stage;
    http->piece = (Span){0};
    span_take(input, http_parser_execute(&http->parser, &CALLBACKS, (const char *)input->bytes,
                                         MIN(input->size, HTTP_PIECE_BYTES)));
    const enum http_errno failure = HTTP_PARSER_ERRNO(&http->parser);
    if (failure != HPE_OK && failure != HPE_PAUSED) {
        refuse_syntax(http, failure);
        return;
    }
    http_parser_pause(&http->parser, 0);
    if (before == HTTP_STAGE_HEAD && http->stage == HTTP_STAGE_BODY)
        take_head(http);
    else if (http->piece.size && !http->responded)
        http->handler->body(http, http->piece);
    else if (http->stage == HTTP_STAGE_ENDED && !http->responded)
        http->handler->end(http);
}

void http_start(Http *http, const HttpHandler *handler)
{
    http->handler = handler;
    http_parser_init(&http->parser, HTTP_REQUEST);
    http->parser.data = http;
}

static void await_next_request(Http *http)
{
    if (http->closing)
        connection_close(&http->connection);
    explicit_bzero(&http->stage, offsetof(Http, head) - offsetof(Http, stage) + http->head_bytes);
    http->since_ms = clock_steady_ms();
}

/* While a response is awaited it reads on, to notice a client that has gone. */
bool http_receive(Connection *connection, Span *input)
{
    Http *http = (Http *)connection;
    while (connection->phase == PHASE_OPEN && http->stage != HTTP_STAGE_UPGRADED &&
           !connection->backlog_ms) {
        const bool ready =
            http->stage == HTTP_STAGE_HEAD || http->responded || http->handler->is_ready(http);
        if (http->stage == HTTP_STAGE_ENDED && http->responded)
            await_next_request(http);
        else if (!ready && !http->responded)
            return false;
        if (http->owes_continue && !http->responding)
            send_text(http, "HTTP/1.1 100 Continue\r\n\r\n");
        http->owes_continue = false;
        if (!input->size || http->stage == HTTP_STAGE_ENDED)
            return !input->size;
        if (connection->phase == PHASE_OPEN)
            parse(http, input);
    }
    return false;
}

Deadline http_deadline(Connection *connection)
{
    const Http *http = (Http *)connection;
    const Config *config = connection->config;
    if (http->stage == HTTP_STAGE_HEAD && !http->head_bytes)
        return (Deadline){http->since_ms + config->limits.idle_ms,
                          "the connection is idle (limits.idle_time)"};
    if (http->stage == HTTP_STAGE_ENDED || (http->live_body && !http->responded))
        return DEADLINE_NONE;
    return (Deadline){http->since_ms + config->limits.frame_ms,
                      "the request did not arrive in time (limits.frame_time)"};
}

void http_fail(Connection *connection, Code code, const char *why)
{
    Http *http = (Http *)connection;
    http->closing = true;
    if (http->head_bytes)
        http_refuse(http, http_status_of(code), code, why);
    connection_close(connection);
}

Span http_path(const Http *http)
{
    return (Span){(const uint8_t *)http->head, strcspn(http->head, "?")};
}

bool http_path_is(const Http *http, const char *path)
{
    return http_path(http).size == strlen(path) && memcmp(http->head, path, strlen(path)) == 0;
}

static const char *next_string(const char *text)
{
    return text + strlen(text) + 1;
}

const char *http_header(const Http *http, const char *name)
{
    for (const char *at = next_string(http->head); at < http->head + http->head_bytes;
         at = next_string(next_string(at)))
        if (strcasecmp(at, name) == 0)
            return next_string(at);
    return "";
}

/* A client that is still sending a live body learns from "Connection: close" that it may stop. */
void http_begin(Http *http, HttpStatus status, const char *type, size_t length, const char *headers)
{
    const Connection *connection = &http->connection;
    const bool uploading = http->stage == HTTP_STAGE_BODY && http->parser.flags & F_CHUNKED;
    http->closing |= !connection->admitted || uploading || http->owes_continue ||
                     connection->pool->shard->draining;
    http->responding = true;
    http->chunked = length == HTTP_UNKNOWN_LENGTH && http->parser.http_minor > 0;
    char content[160] = "", head[256];
    if (type && length == HTTP_UNKNOWN_LENGTH)
        snprintf(content, sizeof content, "Content-Type: %s\r\n%s", type,
                 http->chunked ? "Transfer-Encoding: chunked\r\n" : "");
    else if (type)
        snprintf(content, sizeof content, "Content-Type: %s\r\nContent-Length: %zu\r\n", type,
                 length);
    snprintf(head, sizeof head,
             "HTTP/1.1 %d %s\r\nCache-Control: no-store\r\nX-Content-Type-Options: nosniff\r\n%s",
             status, http_status_str(status), http->closing ? "Connection: close\r\n" : "");
    send_text(http, head);
    send_text(http, content);
    send_text(http, headers);
    send_text(http, "\r\n");
}

void http_write(Http *http, Span bytes)
{
    char length[24];
    if (!bytes.size || http->parser.method == HTTP_HEAD)
        return;
    snprintf(length, sizeof length, "%zx\r\n", bytes.size);
    if (http->chunked)
        send_text(http, length);
    connection_send(&http->connection, bytes);
    if (http->chunked)
        send_text(http, "\r\n");
}

/* Most clients send all of a body before they read, so an admitted one may finish. */
void http_finish(Http *http)
{
    if (http->chunked)
        send_text(http, "0\r\n\r\n");
    http->responded = true;
    http->since_ms = clock_steady_ms();
    if (!http->connection.admitted || http->owes_continue)
        connection_close(&http->connection);
    else
        connection_wake(&http->connection);
}

void http_respond(Http *http, HttpStatus status, const char *type, Span body, const char *headers)
{
    http_begin(http, status, type, body.size, headers);
    http_write(http, body);
    http_finish(http);
}

void http_upgrade(Http *http, const char *headers)
{
    send_text(http, "HTTP/1.1 101 Switching Protocols\r\nConnection: Upgrade\r\n");
    send_text(http, headers);
    send_text(http, "\r\n");
    http->stage = HTTP_STAGE_UPGRADED;
}

HttpStatus http_status_of(Code code)
{
    static const HttpStatus STATUSES[] = {
        [CODE(MALFORMED)] = HTTP_STATUS_BAD_REQUEST,
        [CODE(TOO_LARGE)] = HTTP_STATUS_PAYLOAD_TOO_LARGE,
        [CODE(OUT_OF_ORDER)] = HTTP_STATUS_BAD_REQUEST,
        [CODE(UNSUPPORTED)] = HTTP_STATUS_BAD_REQUEST,
        [CODE(INVALID)] = HTTP_STATUS_BAD_REQUEST,
        [CODE(UNAUTHENTICATED)] = HTTP_STATUS_UNAUTHORIZED,
        [CODE(FORBIDDEN)] = HTTP_STATUS_FORBIDDEN,
        [CODE(NOT_FOUND)] = HTTP_STATUS_NOT_FOUND,
        [CODE(CONSENT_REQUIRED)] = HTTP_STATUS_BAD_REQUEST,
        [CODE(BUSY)] = HTTP_STATUS_TOO_MANY_REQUESTS,
        [CODE(UNAVAILABLE)] = HTTP_STATUS_SERVICE_UNAVAILABLE,
        [CODE(TIMEOUT)] = HTTP_STATUS_REQUEST_TIMEOUT,
    };
    return (size_t)code < COUNT_OF(STATUSES) && STATUSES[code] ? STATUSES[code]
                                                               : HTTP_STATUS_CONFLICT;
}

void http_send_failure(Http *http, HttpStatus status, const Timbre__V1__Failure *failure,
                       const char *headers)
{
    char *text = http->responding ? NULL : json_to_line(failure_to_json(failure));
    if (status == HTTP_STATUS_UNAUTHORIZED)
        headers = "WWW-Authenticate: Bearer\r\n";
    else if (failure->retryable)
        headers = "Retry-After: 1\r\n";
    if (text)
        http_respond(http, status, "application/json", span_of_text(text), headers);
    else if (!http->responded)
        connection_close(&http->connection);
    free(text);
}

void http_refuse(Http *http, HttpStatus status, Code code, const char *message)
{
    const Timbre__V1__Failure failure = {
        MESSAGE(failure), .code = code, .message = TEXT_ESCAPED(message),
        .retryable = code == CODE(BUSY) || code == CODE(UNAVAILABLE)};
    metrics_count_failure(&http->connection.pool->service->metrics, (int)code);
    http_send_failure(http, status, &failure, "");
}
