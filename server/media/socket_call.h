/* A call over a WebSocket. A dialect finds the call's id and format in its platform's messages;
 * this does the rest. */
#pragma once

#include <jansson.h>

#include "server/media/media_call.h"
#include "server/transport/http/api.h"
#include "server/transport/http/audio_parameters.h"
#include "server/transport/http/sample_layout.h"

typedef struct SocketCall SocketCall;

typedef struct {
    SocketRoute route; /* whose `accept` is socket_call_accept */
    size_t size;       /* of a struct that starts with the SocketCall */

    /* NULL for bare audio, whose id and format are in the URL, and whose text is ignored. */
    void (*text)(SocketCall *call, Span message);

    /* For a dialect whose audio is in its text: writes what it has held back, at a hang-up. */
    void (*flush)(SocketCall *call);
} SocketDialect;

struct SocketCall {
    WebSocket socket;
    const SocketDialect *dialect;
    MediaCall *media; /* NULL once it is over */
    CallId given_id;  /* in the URL, in place of the platform's */
    SampleLayout layout;
    bool started;
    Writer early;     /* audio that came before its format */
    int64_t since_ms; /* when it was accepted, or was over */
};

WebSocket *socket_call_accept(const SocketRoute *route, Http *http, TenantId tenant, void *media);

/* Any of these may close the WebSocket, which later calls then leave alone. */

/* NULL if the message is not a JSON object. */
json_t *socket_call_parse(SocketCall *call, Span message);

/* Two channels are the caller's and the far party's, unless `layout` says otherwise. */
void socket_call_start(SocketCall *call, const char *id, SampleLayout layout);

void socket_call_write(SocketCall *call, Span audio);

/* Ends the call and leaves the WebSocket open, for a platform that closes it itself. */
void socket_call_hang_up(SocketCall *call);

/* `why` must be a constant. */
void socket_call_refuse(SocketCall *call, const char *why);

/* The member's text, or "". */
const char *json_text(const json_t *object, const char *key);
