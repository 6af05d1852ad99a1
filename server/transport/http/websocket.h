/* The server's side of a WebSocket (RFC 6455), without extensions. wslay reads and writes the
 * frames. Its layer above them is not used, since that checks UTF-8 at a seventh of a Twilio call's
 * cost. */
#pragma once

#include <wslay/wslay.h>

#include "server/transport/http/http.h"

enum {
    WEBSOCKET_MESSAGE_BYTES = 1 << 20,
    WEBSOCKET_TEXT_BYTES = 65536,
    WEBSOCKET_CONTROL_BYTES = 125
};

typedef struct WebSocket WebSocket;

typedef struct {
    void (*text)(WebSocket *socket, Span message);
    void (*binary)(WebSocket *socket, Span piece); /* of a message, cut anywhere */
    bool (*is_ready)(WebSocket *socket);           /* for more input; if not, its deadline polls */
    Deadline (*deadline)(WebSocket *socket);

    /* Once, as the last. The code is UNSPECIFIED if the peer ended it in good order. */
    void (*closed)(WebSocket *socket, Code code, const char *why);
    void (*free)(WebSocket *socket);
} WebSocketHandler;

/* Start it zeroed. */
struct WebSocket {
    const WebSocketHandler *handler;
    Connection *connection;
    wslay_frame_context_ptr frames;
    Span *input;         /* during websocket_receive */
    uint64_t frame_left; /* of the current frame's payload */
    uint8_t message;     /* the opcode of the unfinished message, or 0 */
    uint64_t message_bytes;
    Writer text;
    uint8_t control[WEBSOCKET_CONTROL_BYTES];
    bool over;
    int64_t frame_ms; /* when the unfinished frame began, or 0 */
};

/* Whether the request asks for a WebSocket. If not, it has been answered. */
bool websocket_check_request(Http *http);

/* Answers such a request, once it has ended. It fails only for want of memory. */
MUST_CHECK bool websocket_accept(WebSocket *socket, const WebSocketHandler *handler, Http *http);

void websocket_send_text(WebSocket *socket, const char *text);

/* Sends a close frame with `why`, and closes the connection. UNSPECIFIED is a normal end. */
void websocket_close(WebSocket *socket, Code code, const char *why);

/* For the connection's Protocol. */
bool websocket_receive(WebSocket *socket, Span *input);
void websocket_end_input(WebSocket *socket);
Deadline websocket_deadline(WebSocket *socket);
void websocket_free(WebSocket *socket);
