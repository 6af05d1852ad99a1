#include "server/transport/http/exchange.h"

#include <string.h>
#include <uuid/uuid.h>

#include "common/base/clock.h"
#include "common/base/memory.h"
#include "common/console/text.h"
#include "proto/json_input.h"
#include "server/session/dispatch.h"
#include "server/transport/http/query.h"

enum {
    JSON_BODY_BYTES = 65536
};

/* Through the session, so that an open stream ends. */
static void refuse(Exchange *exchange, Code code, const char *message)
{
    session_refuse(exchange->session, exchange->stream, code, message);
}

static void refuse_format(Exchange *exchange, const char *message)
{
    http_refuse(exchange->http, HTTP_STATUS_UNSUPPORTED_MEDIA_TYPE, CODE(UNSUPPORTED), message);
}

#define SEND(exchange, kind, ...)                                                                  \
    session_receive((exchange)->session,                                                           \
                    &(Request){MESSAGE(client_message), .stream = (exchange)->stream,              \
                               .body_case = REQUEST(kind), __VA_ARGS__})

/* Sends the ClientMessage whose field `name` is `fields`, after an Open unless that is NULL. */
static void send_fields(Exchange *exchange, const char *name, json_t *fields,
                        Timbre__V1__Open *open)
{
    Error error;
    json_t *object = json_pack("{s:I, s:O}", "stream", (json_int_t)exchange->stream, name, fields);
    ProtobufCMessage *request =
        message_from_json(&timbre__v1__client_message__descriptor, object, &error);
    json_decref(object);
    if (!request) {
        refuse(exchange, CODE(INVALID), error.message);
        return;
    }
    if (open)
        SEND(exchange, OPEN, .open = open);
    if (!exchange->http->responded)
        session_receive(exchange->session, (Request *)request);
    protobuf_c_message_free_unpacked(request, NULL);
}

/* As libtimbre does, it gives a call without a reference a fresh one. */
static void open_call(Exchange *exchange, Timbre__V1__Open open)
{
    if (route_field(exchange->route, "reference") && !route_streams_events(exchange->route) &&
        !json_object_get(exchange->fields, "reference")) {
        uuid_t uuid;
        char text[UUID_STR_LEN];
        uuid_generate_random(uuid);
        uuid_unparse_lower(uuid, text);
        json_object_set_new(exchange->fields, "reference", json_string(text));
    }
    exchange->is_open = exchange->http->live_body = true;
    send_fields(exchange, exchange->route->request, exchange->fields, &open);
    if (json_object_size(exchange->claim) && !exchange->http->responded)
        send_fields(exchange, "claim", exchange->claim, NULL);
}

static bool take_parameter(void *context, const char *name, const char *value, Error *error)
{
    Exchange *exchange = context;
    const Route *route = exchange->route;
    const ProtobufCFieldDescriptor *field = route_field(route, name);
    CallId call;
    if (field && strcmp(name, "call") == 0)
        return call_id_parse(&call, value, error) &&
               json_add_text(exchange->fields, field, call.text, error);
    if (field)
        return json_add_text(exchange->fields, field, value, error);
    if ((field = route_claim_field(route, name)))
        return json_add_text(exchange->claim, field, value, error);
    return route->takes_audio ? audio_parameter_set(&exchange->audio_reader, name, value, error)
                              : error_set(error, "there is no parameter \"%s\"", name);
}

/* A client that reconnects to an event stream says in a header how far it had come. */
static bool read_parameters(Exchange *exchange, Error *error)
{
    const Http *http = exchange->http;
    const char *last_event = http_header(http, "Last-Event-ID");
    if ((exchange->parameter.size &&
         !segment_visit(route_parameter(exchange->route).text, exchange->parameter, take_parameter,
                        exchange, error)) ||
        !query_visit(http, take_parameter, exchange, error))
        return false;
    if (!*last_event || !route_streams_events(exchange->route))
        return true;
    json_object_del(exchange->fields, "after");
    return segment_visit("after", span_of_text(last_event), take_parameter, exchange, error);
}

static void begin(Exchange *exchange)
{
    AudioParameters *audio = &exchange->upload.parameters;
    *audio = AUDIO_DEFAULTS;
    exchange->audio_reader = (SettingsReader){.table = AUDIO_PARAMETERS, .target = audio};
    Error error;
    if (!(exchange->fields = json_object()) || !(exchange->claim = json_object()))
        refuse(exchange, CODE(BUSY), "out of memory");
    else if (!read_parameters(exchange, &error))
        refuse(exchange, CODE(INVALID), error.message);
    else if (exchange_is_live(exchange) && (exchange->http->has_body || audio->describes_body))
        refuse(exchange, CODE(INVALID),
               "a live call takes no body, and no parameter that describes one");
    else if (exchange_is_live(exchange))
        open_call(exchange,
                  (Timbre__V1__Open){MESSAGE(open), .source_case = PB(OPEN__SOURCE_CALL_ID),
                                     .call_id = audio->call.text});
}

bool exchange_is_live(const Exchange *exchange)
{
    return *exchange->upload.parameters.call.text;
}

bool exchange_is_ready(Exchange *exchange)
{
    if (!exchange->fields)
        begin(exchange);
    if (exchange->written_ms && clock_steady_ms() >= exchange_deadline(exchange).due_ms) {
        exchange->written_ms = clock_steady_ms();
        http_write(exchange->http, span_of_text(":\n\n"));
    }
    if (!session_ready(exchange->session))
        return false;
    if (exchange->wants_end && exchange->is_open) {
        exchange->is_open = false;
        SEND(exchange, END, .end = EMPTY);
    } else if (exchange->wants_backup_part) {
        exchange->wants_backup_part = false;
        Timbre__V1__Backup backup = {MESSAGE(backup), .offset = exchange->backup_bytes};
        SEND(exchange, BACKUP, .backup = &backup);
    }
    return true;
}

static void send_samples(Exchange *exchange, Span piece)
{
    TrackBuffer buffer;
    Error error;
    if (!exchange->is_open || exchange->http->responded)
        return;
    if (!upload_read_samples(&exchange->upload, &piece, &buffer, &error))
        refuse(exchange, CODE(INVALID), error.message);
    else if (piece.size)
        SEND(exchange, AUDIO, .audio = {piece.size, (uint8_t *)piece.bytes});
    if (piece.bytes == buffer.bytes)
        explicit_bzero(buffer.bytes, piece.size);
    exchange->wants_end |= !exchange->upload.left_bytes;
}

/* `rest` is what the piece that ended the header has left. */
static void start_samples(Exchange *exchange, Span rest)
{
    static const Timbre__V1__Encoding ENCODINGS[] = {[ENCODING_S16LE] =
                                                         PB(ENCODING__ENCODING_S16LE),
                                                     [ENCODING_ULAW] = PB(ENCODING__ENCODING_ULAW),
                                                     [ENCODING_ALAW] = PB(ENCODING__ENCODING_ALAW)};
    const SampleLayout *layout = &exchange->upload.layout;
    Span early;
    Error error;
    if (!upload_start_samples(&exchange->upload, &early, &error)) {
        refuse(exchange, CODE(INVALID), error.message);
        return;
    }
    Timbre__V1__Format format = {MESSAGE(format), .encoding = ENCODINGS[layout->encoding],
                                 .rate_hz = layout->rate_hz, .far_leg = layout->far_channel != 0};
    open_call(exchange, (Timbre__V1__Open){MESSAGE(open), .source_case = PB(OPEN__SOURCE_FORMAT),
                                           .format = &format});
    uint8_t joined[sizeof exchange->upload.header + HTTP_PIECE_BYTES];
    _Static_assert(sizeof joined <= LAYOUT_PIECE_BYTES, "layout_split must take it");
    memcpy(mempcpy(joined, early.bytes, early.size), rest.bytes, rest.size);
    send_samples(exchange, (Span){joined, early.size + rest.size});
    explicit_bzero(joined, early.size + rest.size);
}

void exchange_take_body(Exchange *exchange, Span piece)
{
    Error error;
    if (!exchange->route->takes_audio && exchange->json_body.size + piece.size > JSON_BODY_BYTES)
        refuse(exchange, CODE(TOO_LARGE), "a JSON body is limited to 64 KiB");
    else if (!exchange->route->takes_audio)
        write_bytes(&exchange->json_body, piece.bytes, piece.size);
    else if (exchange->upload.stage == UPLOAD_SAMPLES)
        send_samples(exchange, piece);
    else if (!upload_read_header(&exchange->upload, &piece, &error))
        refuse_format(exchange, error.message);
    else if (exchange->upload.stage == UPLOAD_SAMPLES)
        start_samples(exchange, piece);
}

static bool add_json_body(Exchange *exchange, Error *error)
{
    const Span text = writer_span(&exchange->json_body);
    if (!writer_check(&exchange->json_body, error) || !text.size)
        return !exchange->json_body.failed;
    json_error_t why;
    json_t *body = json_loadb((const char *)text.bytes, text.size, JSON_REJECT_DUPLICATES, &why);
    const size_t count = json_object_size(exchange->fields) + json_object_size(body);
    if (!json_is_object(body))
        error_format(error, "the body is not a JSON object%s%s", body ? "" : ": ",
                     body ? "" : TEXT_ESCAPED(why.text));
    else
        error_format(error, "a field is given in both the URL and the body");
    return json_object_update_new(exchange->fields, body) == 0 &&
           json_object_size(exchange->fields) == count;
}

void exchange_end_body(Exchange *exchange)
{
    Error error;
    if (exchange_is_live(exchange))
        return;
    if (!exchange->route->takes_audio && !add_json_body(exchange, &error))
        refuse(exchange, CODE(MALFORMED), error.message);
    else if (!exchange->route->takes_audio)
        send_fields(exchange, exchange->route->request, exchange->fields, NULL);
    else if (exchange->upload.stage == UPLOAD_SAMPLES)
        exchange->wants_end = true;
    else if (exchange->upload.stage == UPLOAD_RIFF_HEADER)
        refuse(exchange, CODE(INVALID),
               "send the audio as the body, or name a live call with the parameter call");
    else
        refuse_format(exchange, "a damaged WAV file: it ends before its audio starts");
}

Deadline exchange_deadline(const Exchange *exchange)
{
    enum {
        COMMENT_MS = 15000
    };
    return exchange->written_ms ? (Deadline){exchange->written_ms + COMMENT_MS, NULL}
                                : DEADLINE_NONE;
}

void exchange_clear(Exchange *exchange)
{
    json_decref(exchange->fields);
    json_decref(exchange->claim);
    free(exchange->json_body.bytes);
    explicit_bzero(exchange, sizeof *exchange);
}
