/* The server's side of HTTP/1.1 on a Connection, through http-parser: one request at a time, with
 * its body in pieces. A response may be sent before the body has ended, and the rest is then
 * discarded. A connection that has not been admitted gets one response. */
#pragma once

#include <http_parser.h>

#include "server/transport/connection.h"

enum {
    HTTP_HEAD_BYTES = 16384,
    HTTP_PIECE_BYTES = 16384 /* the most of a body that a handler gets at once */
};

#define HTTP_UNKNOWN_LENGTH SIZE_MAX

typedef struct Http Http;
typedef enum http_status HttpStatus;

/* None is called for a request whose response is complete. A handler that always responds to the
 * head needs no more than that. */
typedef struct {
    void (*head)(Http *http);
    bool (*is_ready)(Http *http); /* for the body or its end; if not, it must wake the connection */
    void (*body)(Http *http, Span piece);
    void (*end)(Http *http);
} HttpHandler;

typedef enum {
    HTTP_STAGE_HEAD,
    HTTP_STAGE_BODY,
    HTTP_STAGE_ENDED,
    HTTP_STAGE_UPGRADED
} HttpStage;

struct Http {
    Connection connection;
    const HttpHandler *handler;
    http_parser parser;
    Span piece;       /* of the body, from the parser */
    bool closing;     /* after this response */
    int64_t since_ms; /* when the wait for a request, its head or its body began */

    /* The rest is zeroed for each request. */
    HttpStage stage;
    bool in_value; /* the head's last bytes are a header's value */
    bool has_body;
    bool owes_continue;
    bool live_body; /* the handler sets it, to time the body itself */
    bool responding;
    bool chunked;
    bool responded;
    size_t head_bytes;
    char head[HTTP_HEAD_BYTES]; /* the target, and each header's name and value, ended by NULs */
};

/* For a Protocol whose struct starts with an Http. */
void http_start(Http *http, const HttpHandler *handler);
bool http_receive(Connection *connection, Span *input);
Deadline http_deadline(Connection *connection);
void http_fail(Connection *connection, Code code, const char *why);

/* The request. These last until its response is complete. */

/* Without the query, and still percent-encoded. */
Span http_path(const Http *http);
bool http_path_is(const Http *http, const char *path);

/* The first of that name, or "". */
const char *http_header(const Http *http, const char *name);

/* The response. `headers` are whole lines, or "". */

void http_begin(Http *http, HttpStatus status, const char *type, size_t length,
                const char *headers);
void http_write(Http *http, Span bytes);
void http_finish(Http *http);

/* Those three in one. */
void http_respond(Http *http, HttpStatus status, const char *type, Span body, const char *headers);

/* Answers 101, after which http_receive takes nothing more. */
void http_upgrade(Http *http, const char *headers);

HttpStatus http_status_of(Code code);

/* Responds with a Failure as JSON, or breaks off a response that has begun. */
void http_send_failure(Http *http, HttpStatus status, const Timbre__V1__Failure *failure,
                       const char *headers);
void http_refuse(Http *http, HttpStatus status, Code code, const char *message);
