#include "server/media/socket_call.h"

#include <string.h>

#include "common/base/clock.h"
#include "common/base/memory.h"
#include "server/transport/http/query.h"

enum {
    EARLY_BYTES = 1 << 18
};

const char *json_text(const json_t *object, const char *key)
{
    const char *text = json_string_value(json_object_get(object, key));
    return text ? text : "";
}

void socket_call_refuse(SocketCall *call, const char *why)
{
    websocket_close(&call->socket, CODE(MALFORMED), why);
}

json_t *socket_call_parse(SocketCall *call, Span message)
{
    json_t *object = json_loadb((const char *)message.bytes, message.size, 0, NULL);
    if (json_is_object(object))
        return object;
    json_decref(object);
    socket_call_refuse(call, "it sent text that is not a JSON object");
    return NULL;
}

static bool write_tracks(SocketCall *call, Span tracks)
{
    const SampleLayout *layout = &call->layout;
    return media_call_write(
        call->media, (MediaFormat){layout->encoding, layout->rate_hz, layout->far_channel != 0},
        tracks);
}

void socket_call_write(SocketCall *call, Span audio)
{
    while (call->media && audio.size) {
        TrackBuffer buffer;
        Span piece = span_take(&audio, LAYOUT_PIECE_BYTES);
        if (!layout_split(&call->layout, &piece, &buffer, &(Error){0}) ||
            !write_tracks(call, piece))
            socket_call_refuse(call, "its audio does not fit its format");
        if (piece.bytes == buffer.bytes)
            explicit_bzero(buffer.bytes, piece.size);
    }
}

/* Returns the code of the failure, or UNSPECIFIED. */
static Code connect_call(SocketCall *call, const char *id, SampleLayout layout, Error *error)
{
    CallId checked;
    if (layout.channels == 2 && !layout.channel && !layout.far_channel)
        layout.far_channel = 2;
    if (!layout.channel && !layout.far_channel)
        layout.channel = 1;
    call->layout = layout;
    if (!call_id_parse(&checked, *call->given_id.text ? call->given_id.text : id, error) ||
        !layout_check(&call->layout, error))
        return CODE(INVALID);
    if (layout.rate_hz < AUDIO_RATE_HZ || layout.rate_hz > AUDIO_MAX_RATE_HZ) {
        error_format(error, "the sample rate must be from %d to %d Hz", AUDIO_RATE_HZ,
                     AUDIO_MAX_RATE_HZ);
        return CODE(INVALID);
    }
    call->started = media_call_connect(call->media, checked, error);
    return call->started ? CODE(UNSPECIFIED) : CODE(CONFLICT);
}

/* The empty write gives the call its format, after which it may be on hold. */
void socket_call_start(SocketCall *call, const char *id, SampleLayout layout)
{
    if (call->started || !call->media) {
        socket_call_refuse(call, "it started its call twice");
        return;
    }
    Error error;
    const Code code = connect_call(call, id, layout, &error);
    if (code != CODE(UNSPECIFIED))
        websocket_close(&call->socket, code, error.message);
    else if (!write_tracks(call, (Span){0}))
        websocket_close(&call->socket, CODE(BUSY), "out of memory");
    socket_call_write(call, writer_span(&call->early));
    memory_wipe_free(call->early.bytes, call->early.size);
    call->early = (Writer){0};
}

void socket_call_hang_up(SocketCall *call)
{
    if (call->media && call->dialect->flush)
        call->dialect->flush(call);
    media_call_end(&call->media, PBX_CAUSE_HANG_UP, NULL);
    call->since_ms = clock_steady_ms();
}

static void on_text(WebSocket *socket, Span message)
{
    SocketCall *call = (SocketCall *)socket;
    if (call->dialect->text)
        call->dialect->text(call, message);
}

/* Asterisk's first audio may overtake the message that gives its format. */
static void on_binary(WebSocket *socket, Span piece)
{
    SocketCall *call = (SocketCall *)socket;
    if (call->dialect->flush)
        socket_call_refuse(call, "it sent a binary message");
    else if (call->started)
        socket_call_write(call, piece);
    else if (call->early.size + piece.size <= EARLY_BYTES)
        write_bytes(&call->early, piece.bytes, piece.size);
    else
        socket_call_refuse(call, "it sent audio without saying which call and format that is");
}

static bool is_ready(WebSocket *socket)
{
    MediaCall *media = ((SocketCall *)socket)->media;
    return !media || media_call_is_ready(media);
}

static Deadline deadline(WebSocket *socket)
{
    const SocketCall *call = (SocketCall *)socket;
    return call->media && call->started
               ? media_call_deadline(call->media)
               : (Deadline){call->since_ms + socket->connection->config->limits.handshake_ms,
                            "it carries no call (limits.handshake_time)"};
}

static void on_closed(WebSocket *socket, Code code, const char *why)
{
    SocketCall *call = (SocketCall *)socket;
    if (code == CODE(UNSPECIFIED))
        socket_call_hang_up(call);
    else
        media_call_end(&call->media, media_cause(code), why);
}

static void destroy(WebSocket *socket)
{
    SocketCall *call = (SocketCall *)socket;
    memory_wipe_free(call->early.bytes, call->early.size);
    memory_wipe_free(call, call->dialect->size);
}

/* Bare audio is connected before the handshake ends, so that a refusal has its status. */
static Code prepare(SocketCall *call, Http *http, TenantId tenant, Media *media, Error *error)
{
    AudioParameters given = AUDIO_DEFAULTS;
    if (!query_visit(http, audio_parameter_set,
                     &(SettingsReader){.table = AUDIO_PARAMETERS, .target = &given}, error))
        return CODE(INVALID);
    if (given.stop_seconds + given.start_seconds + given.end_seconds > 0 ||
        (given.describes_body && call->dialect->text)) {
        error_format(error, "this path takes only %s",
                     call->dialect->text ? "the parameter call"
                                         : "call, encoding, rate and the channels");
        return CODE(INVALID);
    }
    call->given_id = given.call;
    if (!(call->media = media_call_new(media, &http->connection, error)))
        return CODE(BUSY);
    call->media->tenant = tenant;
    SampleLayout layout =
        layout_of((Encoding)given.encoding, (uint32_t)given.rate_hz, given.channels);
    layout.channel = given.channel;
    layout.far_channel = given.far_channel;
    return call->dialect->text ? CODE(UNSPECIFIED) : connect_call(call, "", layout, error);
}

WebSocket *socket_call_accept(const SocketRoute *route, Http *http, TenantId tenant, void *media)
{
    static const WebSocketHandler HANDLER = {on_text,  on_binary, is_ready,
                                             deadline, on_closed, destroy};
    const SocketDialect *dialect = (const SocketDialect *)route;
    Error error;
    SocketCall *call = memory_new(1, dialect->size, &error);
    if (call)
        *call = (SocketCall){.dialect = dialect, .since_ms = clock_steady_ms()};
    Code code = call ? prepare(call, http, tenant, media, &error) : CODE(BUSY);
    if (code == CODE(UNSPECIFIED) && websocket_accept(&call->socket, &HANDLER, http))
        return &call->socket;
    if (code == CODE(UNSPECIFIED)) {
        code = CODE(BUSY);
        error_format(&error, "out of memory");
    }
    http_refuse(http, http_status_of(code), code, error.message);
    if (call)
        media_call_end(&call->media, media_cause(code),
                       call->started ? "out of memory" : error.message);
    free(call);
    return NULL;
}
