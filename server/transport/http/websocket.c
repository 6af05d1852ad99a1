#include "server/transport/http/websocket.h"

#include <openssl/evp.h>
#include <openssl/sha.h>
#include <string.h>
#include <unistr.h>

#include "common/base/clock.h"
#include "common/base/memory.h"
#include "common/console/text.h"

#define ACCEPT_SUFFIX "258EAFA5-E914-47DA-95CA-C5AB0DC85B11"

enum {
    KEY_LENGTH = 24
};

static void send_frame(WebSocket *socket, uint8_t opcode, Span payload)
{
    struct wslay_frame_iocb frame = {.fin = 1,
                                     .opcode = opcode,
                                     .payload_length = payload.size,
                                     .data = payload.bytes,
                                     .data_length = payload.size};
    if (!socket->over)
        wslay_frame_send(socket->frames, &frame);
}

/* The first reason stands. */
static void close_with(WebSocket *socket, uint16_t status, Code code, const char *why)
{
    if (socket->over)
        return;
    uint8_t payload[WEBSOCKET_CONTROL_BYTES + 1] = {(uint8_t)(status >> 8), (uint8_t)status};
    const char *reason =
        text_escape((char *)payload + sizeof status, sizeof payload - sizeof status, why);
    send_frame(socket, WSLAY_CONNECTION_CLOSE, (Span){payload, sizeof status + strlen(reason)});
    socket->over = true;
    socket->handler->closed(socket, code, why);
    connection_close(socket->connection);
}

void websocket_close(WebSocket *socket, Code code, const char *why)
{
    const uint16_t status = code == CODE(UNSPECIFIED) ? WSLAY_CODE_NORMAL_CLOSURE
                            : code == CODE(TOO_LARGE) ? WSLAY_CODE_MESSAGE_TOO_BIG
                            : code == CODE(BUSY) || code == CODE(UNAVAILABLE)
                                ? WSLAY_CODE_GOING_AWAY
                                : WSLAY_CODE_POLICY_VIOLATION;
    close_with(socket, status, code, why);
}

void websocket_send_text(WebSocket *socket, const char *text)
{
    send_frame(socket, WSLAY_TEXT_FRAME, span_of_text(text));
}

static void refuse_frame(WebSocket *socket)
{
    close_with(socket, WSLAY_CODE_PROTOCOL_ERROR, CODE(MALFORMED), "it sent a malformed frame");
}

/* Control frames, which wslay keeps short and whole, may come between a message's frames. */
static void start_frame(WebSocket *socket, const struct wslay_frame_iocb *frame)
{
    const uint8_t opcode = frame->opcode;
    const bool starts = opcode == WSLAY_TEXT_FRAME || opcode == WSLAY_BINARY_FRAME;
    const bool control =
        opcode == WSLAY_CONNECTION_CLOSE || opcode == WSLAY_PING || opcode == WSLAY_PONG;
    socket->frame_left = frame->payload_length;
    socket->frame_ms = 0;
    if (frame->rsv || !frame->mask ||
        !(control || (socket->message ? opcode == WSLAY_CONTINUATION_FRAME : starts)))
        refuse_frame(socket);
    if (control)
        return;
    socket->message = starts ? opcode : socket->message;
    socket->message_bytes = (starts ? 0 : socket->message_bytes) + frame->payload_length;
    if (socket->message_bytes >
        (socket->message == WSLAY_TEXT_FRAME ? WEBSOCKET_TEXT_BYTES : WEBSOCKET_MESSAGE_BYTES))
        websocket_close(socket, CODE(TOO_LARGE),
                        "a message is over the limit of 1 MiB, or of 64 KiB for text");
}

static void take_text(WebSocket *socket)
{
    const Span text = writer_span(&socket->text);
    if (socket->text.failed)
        websocket_close(socket, CODE(BUSY), "out of memory");
    else if (text.size && u8_check(text.bytes, text.size))
        close_with(socket, WSLAY_CODE_INVALID_FRAME_PAYLOAD_DATA, CODE(MALFORMED),
                   "it sent text that is not UTF-8");
    else if (text.size)
        socket->handler->text(socket, text);
    if (text.size)
        explicit_bzero(socket->text.bytes, text.size); /* audio, or a keypad digit */
    socket->text.size = 0;
}

static void take_piece(WebSocket *socket, const struct wslay_frame_iocb *frame)
{
    const Span piece = {frame->data, frame->data_length};
    const bool control = wslay_is_ctrl_frame(frame->opcode);
    if (control)
        memcpy(socket->control + (frame->payload_length - socket->frame_left), piece.bytes,
               piece.size);
    else if (socket->message == WSLAY_TEXT_FRAME)
        write_bytes(&socket->text, piece.bytes, piece.size);
    else if (piece.size)
        socket->handler->binary(socket, piece);
    socket->frame_left -= piece.size;
    if (socket->frame_left || !frame->fin)
        return;
    if (frame->opcode == WSLAY_PING)
        send_frame(socket, WSLAY_PONG, (Span){socket->control, frame->payload_length});
    else if (frame->opcode == WSLAY_CONNECTION_CLOSE)
        websocket_close(socket, CODE(UNSPECIFIED), "");
    else if (!control && socket->message == WSLAY_TEXT_FRAME)
        take_text(socket);
    if (!control)
        socket->message = 0;
}

bool websocket_receive(WebSocket *socket, Span *input)
{
    socket->input = input;
    struct wslay_frame_iocb frame;
    for (ssize_t got; !socket->over &&
                      (got = wslay_frame_recv(socket->frames, &frame)) != WSLAY_ERR_WANT_READ;) {
        if (got < 0)
            refuse_frame(socket);
        else if (!socket->frame_left)
            start_frame(socket, &frame);
        if (!socket->over)
            take_piece(socket, &frame);
    }
    const bool ready = !socket->over && socket->handler->is_ready(socket);
    if (socket->frame_left && (!socket->frame_ms || !ready))
        socket->frame_ms = clock_steady_ms();
    return ready;
}

static ssize_t give_input(uint8_t *bytes, size_t room, int flags, void *socket)
{
    (void)flags;
    const Span taken = span_take(((WebSocket *)socket)->input, room);
    if (taken.size)
        memcpy(bytes, taken.bytes, taken.size);
    return (ssize_t)taken.size;
}

static ssize_t take_output(const uint8_t *bytes, size_t size, int flags, void *socket)
{
    (void)flags;
    if (size)
        connection_send(((WebSocket *)socket)->connection, (Span){bytes, size});
    return (ssize_t)size;
}

bool websocket_check_request(Http *http)
{
    if (http->parser.method == HTTP_GET && http->parser.upgrade && !http->has_body &&
        strcasecmp(http_header(http, "Upgrade"), "websocket") == 0 &&
        strcmp(http_header(http, "Sec-WebSocket-Version"), "13") == 0 &&
        strlen(http_header(http, "Sec-WebSocket-Key")) == KEY_LENGTH)
        return true;
    const Timbre__V1__Failure failure = {MESSAGE(failure), .code = CODE(MALFORMED),
                                         .message = (char *)"this path takes a WebSocket"};
    http_send_failure(http, HTTP_STATUS_UPGRADE_REQUIRED, &failure,
                      "Upgrade: websocket\r\nSec-WebSocket-Version: 13\r\n");
    return false;
}

/* Several platforms give up unless the subprotocol that they offer is chosen. */
static void send_handshake(Http *http)
{
    char key[KEY_LENGTH + sizeof ACCEPT_SUFFIX], headers[256];
    uint8_t digest[SHA_DIGEST_LENGTH], accept[2 * SHA_DIGEST_LENGTH];
    snprintf(key, sizeof key, "%s" ACCEPT_SUFFIX, http_header(http, "Sec-WebSocket-Key"));
    SHA1((const uint8_t *)key, strlen(key), digest);
    EVP_EncodeBlock(accept, digest, sizeof digest);
    const char *offer = http_header(http, "Sec-WebSocket-Protocol");
    const int length = (int)MIN(strcspn(offer, ", \t\r\n"), 128);
    snprintf(headers, sizeof headers, "Upgrade: websocket\r\nSec-WebSocket-Accept: %s\r\n%s%.*s%s",
             accept, length ? "Sec-WebSocket-Protocol: " : "", length, offer, length ? "\r\n" : "");
    http_upgrade(http, headers);
}

bool websocket_accept(WebSocket *socket, const WebSocketHandler *handler, Http *http)
{
    static const struct wslay_frame_callbacks CALLBACKS = {take_output, give_input, NULL};
    if (wslay_frame_context_init(&socket->frames, &CALLBACKS, socket) != 0)
        return false;
    socket->handler = handler;
    socket->connection = &http->connection;
    send_handshake(http);
    return true;
}

void websocket_end_input(WebSocket *socket)
{
    websocket_close(socket,
                    socket->frame_left || socket->message ? CODE(CANCELLED) : CODE(UNSPECIFIED),
                    "its connection was cut");
}

Deadline websocket_deadline(WebSocket *socket)
{
    if (socket->over)
        return DEADLINE_NONE;
    const Deadline own = socket->handler->deadline(socket);
    const Deadline frame = {socket->frame_ms + socket->connection->config->limits.frame_ms,
                            "a frame did not arrive in time (limits.frame_time)"};
    return socket->frame_left ? deadline_earlier(frame, own) : own;
}

void websocket_free(WebSocket *socket)
{
    if (!socket->over)
        socket->handler->closed(socket, CODE(CANCELLED), "its connection was cut");
    wslay_frame_context_free(socket->frames);
    memory_wipe_free(socket->text.bytes, socket->text.capacity);
    socket->handler->free(socket);
}
