/* One operation over HTTP: the request becomes messages on a stream of the connection's session,
 * and the stream's replies become the response. */
#pragma once

#include <jansson.h>

#include "server/transport/http/http.h"
#include "server/transport/http/routes.h"
#include "server/transport/http/upload.h"

/* Set the first five, and zero the rest. */
typedef struct {
    Http *http;
    Session *session;
    const Route *route;
    Span parameter; /* of the path */
    uint64_t stream;
    SettingsReader audio_reader;
    json_t *fields; /* of the request; NULL until it has begun */
    json_t *claim;  /* likewise, of a Claim that follows it */
    Writer json_body;
    Upload upload;
    bool is_open; /* its call, which has yet to get an End */
    bool wants_end;
    bool wants_backup_part;
    uint64_t backup_bytes;
    int64_t written_ms; /* when the event stream was last written to, or 0 */
} Exchange;

/* As an HttpHandler's, once the session has been welcomed. */
bool exchange_is_ready(Exchange *exchange);
void exchange_take_body(Exchange *exchange, Span piece);
void exchange_end_body(Exchange *exchange);

/* When an event stream's next comment is due, which keeps proxies from closing it. */
Deadline exchange_deadline(const Exchange *exchange);

/* Whether its audio is a live call's, so that its response may be long in coming. */
bool exchange_is_live(const Exchange *exchange);

void exchange_clear(Exchange *exchange);
