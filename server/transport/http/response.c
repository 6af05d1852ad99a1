#include "server/transport/http/response.h"

#include <string.h>

#include "common/base/clock.h"
#include "common/base/memory.h"
#include "proto/json.h"

static void send_json(Http *http, json_t *value)
{
    char *text = json_to_line(value);
    if (!text) {
        connection_close(&http->connection);
        return;
    }
    http_respond(http, HTTP_STATUS_OK, "application/json", span_of_text(text), "");
    memory_wipe_free(text, strlen(text)); /* it may hold a new token */
}

static void begin_events(Exchange *exchange)
{
    if (!exchange->http->responding)
        http_begin(exchange->http, HTTP_STATUS_OK, "text/event-stream", HTTP_UNKNOWN_LENGTH,
                   "X-Accel-Buffering: no\r\n");
    exchange->written_ms = clock_steady_ms();
    connection_wake(&exchange->http->connection); /* to set the timer for the next comment */
}

/* Only the call's own events have a number, by which a client resumes. */
static void send_event(Exchange *exchange, const char *name, uint32_t number, json_t *data)
{
    char id[32] = "", *line = json_to_line(data), *text = NULL;
    if (number)
        snprintf(id, sizeof id, "id: %u\n", number);
    begin_events(exchange);
    if (line && asprintf(&text, "event: %s\n%sdata: %s\n", name, id, line) > 0) {
        http_write(exchange->http, span_of_text(text));
        free(text);
    } else {
        connection_close(&exchange->http->connection);
    }
    free(line);
}

static void take_event(Exchange *exchange, const Timbre__V1__Event *event)
{
    send_event(exchange, wire_label(&timbre__v1__event_kind__descriptor, (int)event->kind).text,
               event->number, event_to_json(event));
    if (event->kind == PB(EVENT_KIND__EVENT_KIND_END))
        http_finish(exchange->http);
}

static void take_progress(Exchange *exchange, const Timbre__V1__Progress *progress)
{
    const double stop_seconds = exchange->upload.parameters.stop_seconds;
    if (route_streams_events(exchange->route) && !exchange->http->responding)
        begin_events(exchange);
    if (stop_seconds > 0 && progress->speech_seconds >= stop_seconds) {
        exchange->wants_end = true;
        connection_wake(&exchange->http->connection);
    }
}

static void take_failure(Exchange *exchange, const Timbre__V1__Failure *failure)
{
    Http *http = exchange->http;
    if (exchange->written_ms) {
        send_event(exchange, "error", 0, failure_to_json(failure));
        http_finish(http);
    } else if (failure->code == CODE(ELSEWHERE) && *failure->url) {
        char location[CONFIG_TEXT_BYTES + HTTP_HEAD_BYTES];
        snprintf(location, sizeof location, "Location: %.1024s%s\r\n", failure->url, http->head);
        http_send_failure(http, HTTP_STATUS_TEMPORARY_REDIRECT, failure, location);
    } else {
        http_send_failure(http, http_status_of(failure->code), failure, "");
    }
}

static void take_backup_part(Exchange *exchange, const Timbre__V1__BackupPart *part)
{
    Http *http = exchange->http;
    if (!http->responding)
        http_begin(http, HTTP_STATUS_OK, "application/octet-stream", part->total_bytes, "");
    http_write(http, (Span){part->data.data, part->data.len});
    exchange->backup_bytes += part->data.len;
    exchange->wants_backup_part = exchange->backup_bytes < part->total_bytes;
    if (!exchange->wants_backup_part)
        http_finish(http);
}

static const char *text_field(const Exchange *exchange, const char *name)
{
    const char *text = json_string_value(json_object_get(exchange->fields, name));
    return text ? text : "";
}

void response_add_reply(Exchange *exchange, const Reply *reply)
{
    const Route *route = exchange->route;
    switch (reply->body_case) {
    case PB(SERVER_MESSAGE__BODY_FAILURE):
        take_failure(exchange, reply->failure);
        break;
    case PB(SERVER_MESSAGE__BODY_PROGRESS):
        take_progress(exchange, reply->progress);
        break;
    case PB(SERVER_MESSAGE__BODY_EVENT):
        take_event(exchange, reply->event);
        break;
    case PB(SERVER_MESSAGE__BODY_BACKUP):
        take_backup_part(exchange, reply->backup);
        break;
    case PB(SERVER_MESSAGE__BODY_DONE):
        http_respond(exchange->http, HTTP_STATUS_NO_CONTENT, NULL, (Span){0}, "");
        break;
    case PB(SERVER_MESSAGE__BODY_RESULT):
        send_json(exchange->http,
                  result_to_json(reply->result, text_field(exchange, route_parameter(route).text),
                                 text_field(exchange, "reference")));
        break;
    default: /* every member of the union points to a message */
        send_json(exchange->http, message_to_json(&reply->done->base));
    }
}
