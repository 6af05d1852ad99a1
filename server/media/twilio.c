/* Twilio Media Streams: JSON messages with base64 mu-law. Each leg has messages of its own, which
 * carry their time in the call. Keypad digits and marks are ignored. Since every packet is JSON, it
 * is read by cJSON, in a seventh of Jansson's time. */
#include "server/media/twilio.h"

#include <cjson/cJSON.h>
#include <stdlib.h>
#include <string.h>

#include "server/media/leg_aligner.h"
#include "server/media/signature.h"
#include "server/transport/http/base64.h"

typedef struct {
    SocketCall call;
    LegAligner legs;
} Twilio;

static const char *text_of(const cJSON *object, const char *key)
{
    const char *text = cJSON_GetStringValue(cJSON_GetObjectItemCaseSensitive(object, key));
    return text ? text : "";
}

static bool has_track(const cJSON *start, const char *name)
{
    const cJSON *tracks = cJSON_GetObjectItemCaseSensitive(start, "tracks");
    for (const cJSON *track = tracks ? tracks->child : NULL; track; track = track->next)
        if (cJSON_IsString(track) && strcmp(track->valuestring, name) == 0)
            return true;
    return false;
}

static void write_pairs(void *call, Span pairs)
{
    socket_call_write(call, pairs);
}

static void take_start(Twilio *twilio, const cJSON *start)
{
    twilio->legs.write = write_pairs;
    twilio->legs.context = twilio;
    if (has_track(start, "inbound"))
        socket_call_start(
            &twilio->call, text_of(start, "callSid"),
            layout_of(ENCODING_ULAW, AUDIO_RATE_HZ, has_track(start, "outbound") ? 2 : 1));
    else
        socket_call_refuse(
            &twilio->call,
            "the stream lacks the caller; use the track inbound_track or both_tracks");
}

static void take_media(Twilio *twilio, const cJSON *media)
{
    uint8_t bytes[WEBSOCKET_TEXT_BYTES];
    const Span audio = base64_decode(span_of_text(text_of(media, "payload")), bytes, sizeof bytes);
    const bool far = strcmp(text_of(media, "track"), "outbound") == 0;
    const uint32_t time_ms = (uint32_t)strtoul(text_of(media, "timestamp"), NULL, 10);
    if (!twilio->call.started || !audio.bytes)
        socket_call_refuse(&twilio->call,
                           "it sent media before start, or media that is not base64");
    else if (twilio->call.layout.far_channel)
        (far ? legs_add_far : legs_add_near)(&twilio->legs, (int64_t)time_ms * AUDIO_RATE_HZ / 1000,
                                             audio);
    else if (!far)
        socket_call_write(&twilio->call, audio);
    explicit_bzero(bytes, audio.size);
}

static void take_text(SocketCall *call, Span text)
{
    cJSON *message = cJSON_ParseWithLength((const char *)text.bytes, text.size);
    const char *event = text_of(message, "event");
    if (!cJSON_IsObject(message))
        socket_call_refuse(call, "it sent text that is not a JSON object");
    else if (strcmp(event, "media") == 0)
        take_media((Twilio *)call, cJSON_GetObjectItemCaseSensitive(message, event));
    else if (strcmp(event, "start") == 0)
        take_start((Twilio *)call, cJSON_GetObjectItemCaseSensitive(message, event));
    else if (strcmp(event, "stop") == 0)
        websocket_close(&call->socket, CODE(UNSPECIFIED), "");
    cJSON_Delete(message);
}

static void flush(SocketCall *call)
{
    legs_flush(&((Twilio *)call)->legs);
}

static bool check_signature(const Http *http, const void *media, Error *error)
{
    return signature_check_twilio(http, &((const Media *)media)->twilio_token, error);
}

const SocketDialect TWILIO = {
    {"/v1/media/twilio", check_signature, socket_call_accept}, sizeof(Twilio), take_text, flush};
