#include "server/transport/http/websocket.h"

#include <openssl/evp.h>
#include <openssl/sha.h>
#include <string.h>

#include "common/base/clock.h"
#include "common/base/memory.h"
#include "common/console/text.h"

#define ACCEPT_SUFFIX "258EAFA5-E914-47DA-95CA-C5AB0DC85B11"

enum {
    KEY_LENGTH = 24,
    REASON_BYTES = 124 /* with its NUL */
};

/* The first reason stands. wslay may be calling, so the frame is sent by `flush`. */
static void finish(WebSocket *socket, Code code, const char *why)
{
    if (socket->over)
        return;
    socket->over = true;
    char reason[REASON_BYTES];
    text_escape(reason, sizeof reason, why);
    const uint16_t status = code == CODE(UNSPECIFIED) ? WSLAY_CODE_NORMAL_CLOSURE
                            : code == CODE(TOO_LARGE) ? WSLAY_CODE_MESSAGE_TOO_BIG
                            : code == CODE(BUSY) || code == CODE(UNAVAILABLE)
                                ? WSLAY_CODE_GOING_AWAY
                                : WSLAY_CODE_POLICY_VIOLATION;
    wslay_event_queue_close(socket->frames, status, (const uint8_t *)reason, strlen(reason));
    socket->handler->closed(socket, code, why);
}

static void flush(WebSocket *socket)
{
    if (wslay_event_want_write(socket->frames) && wslay_event_send(socket->frames) != 0)
        finish(socket, CODE(BUSY), "out of memory");
    if (socket->over)
        connection_close(socket->connection);
}

static ssize_t give_input(wslay_event_context_ptr frames, uint8_t *bytes, size_t room, int flags,
                          void *context)
{
    (void)flags;
    WebSocket *socket = context;
    if (!socket->input->size || socket->over) {
        wslay_event_set_error(frames, WSLAY_ERR_WOULDBLOCK);
        return -1;
    }
    const Span taken = span_take(socket->input, room);
    memcpy(bytes, taken.bytes, taken.size);
    return (ssize_t)taken.size;
}

static ssize_t take_output(wslay_event_context_ptr frames, const uint8_t *bytes, size_t size,
                           int flags, void *context)
{
    (void)frames;
    (void)flags;
    connection_send(((WebSocket *)context)->connection, (Span){bytes, size});
    return (ssize_t)size;
}

static void on_frame_start(wslay_event_context_ptr frames,
                           const struct wslay_event_on_frame_recv_start_arg *frame, void *context)
{
    (void)frames;
    WebSocket *socket = context;
    socket->frame_ms = -1; /* websocket_receive reads the clock only if the frame is unfinished */
    socket->in_control_frame = wslay_is_ctrl_frame(frame->opcode);
    socket->in_final_frame = frame->fin;
    if (frame->opcode == WSLAY_TEXT_FRAME || frame->opcode == WSLAY_BINARY_FRAME)
        socket->in_text = frame->opcode == WSLAY_TEXT_FRAME;
    if (socket->in_text && socket->text.size + frame->payload_length > WEBSOCKET_TEXT_BYTES)
        finish(socket, CODE(TOO_LARGE), "a text message is over the limit of 64 KiB");
}

static void on_frame_piece(wslay_event_context_ptr frames,
                           const struct wslay_event_on_frame_recv_chunk_arg *piece, void *context)
{
    (void)frames;
    WebSocket *socket = context;
    if (socket->in_control_frame || socket->over || !piece->data_length)
        return;
    if (socket->in_text)
        write_bytes(&socket->text, piece->data, piece->data_length);
    else
        socket->handler->binary(socket, (Span){piece->data, piece->data_length});
}

static void on_frame_end(wslay_event_context_ptr frames, void *context)
{
    (void)frames;
    WebSocket *socket = context;
    socket->frame_ms = 0;
    if (socket->in_control_frame || !socket->in_final_frame || !socket->in_text || socket->over)
        return;
    if (socket->text.failed)
        finish(socket, CODE(BUSY), "out of memory");
    else if (socket->text.size)
        socket->handler->text(socket, writer_span(&socket->text));
    if (socket->text.size)
        explicit_bzero(socket->text.bytes, socket->text.size); /* audio, or a keypad digit */
    socket->text.size = 0;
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
    static const struct wslay_event_callbacks CALLBACKS = {
        give_input, take_output, NULL, on_frame_start, on_frame_piece, on_frame_end, NULL};
    if (wslay_event_context_server_init(&socket->frames, &CALLBACKS, socket) != 0)
        return false;
    socket->handler = handler;
    socket->connection = &http->connection;
    wslay_event_config_set_no_buffering(socket->frames, 1);
    wslay_event_config_set_max_recv_msg_length(socket->frames, WEBSOCKET_MESSAGE_BYTES);
    send_handshake(http);
    return true;
}

void websocket_send_text(WebSocket *socket, const char *text)
{
    const struct wslay_event_msg message = {WSLAY_TEXT_FRAME, (const uint8_t *)text, strlen(text)};
    if (wslay_event_queue_msg(socket->frames, &message) != 0)
        finish(socket, CODE(BUSY), "out of memory");
    flush(socket);
}

void websocket_close(WebSocket *socket, Code code, const char *why)
{
    finish(socket, code, why);
    flush(socket);
}

/* wslay answers pings, and queues the close frame for a close or for a breach of the protocol. */
bool websocket_receive(WebSocket *socket, Span *input)
{
    socket->input = input;
    if (input->size && wslay_event_recv(socket->frames) == WSLAY_ERR_NOMEM)
        finish(socket, CODE(BUSY), "out of memory");
    else if (wslay_event_get_close_received(socket->frames))
        finish(socket, CODE(UNSPECIFIED), "");
    else if (!wslay_event_get_read_enabled(socket->frames))
        finish(socket, CODE(MALFORMED), "it sent a malformed frame, or a message over 1 MiB");
    flush(socket);
    const bool ready = !socket->over && socket->handler->is_ready(socket);
    if (socket->frame_ms < 0 || (socket->frame_ms && !ready))
        socket->frame_ms = clock_steady_ms();
    return ready;
}

void websocket_end_input(WebSocket *socket)
{
    websocket_close(socket, socket->frame_ms ? CODE(CANCELLED) : CODE(UNSPECIFIED),
                    "its connection was cut");
}

Deadline websocket_deadline(WebSocket *socket)
{
    if (socket->over)
        return DEADLINE_NONE;
    const Deadline own = socket->handler->deadline(socket);
    const Deadline frame = {socket->frame_ms + socket->connection->config->limits.frame_ms,
                            "a frame did not arrive in time (limits.frame_time)"};
    return socket->frame_ms > 0 ? deadline_earlier(frame, own) : own;
}

void websocket_free(WebSocket *socket)
{
    finish(socket, CODE(CANCELLED), "its connection was cut");
    wslay_event_context_free(socket->frames);
    memory_wipe_free(socket->text.bytes, socket->text.capacity);
    socket->handler->free(socket);
}
