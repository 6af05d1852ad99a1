/* Asterisk's WebSocket channel: bare audio, and events as "NAME key:value..." or as JSON. Only
 * MEDIA_START is read, so a keypad digit goes nowhere. */
#include "server/media/asterisk.h"

#include <string.h>

#include "common/base/memory.h"

#define START "MEDIA_START"

static const struct {
    const char *name;
    Encoding encoding;
    uint32_t rate_hz;
} FORMATS[] = {
    {"ulaw", ENCODING_ULAW, 8000},       {"alaw", ENCODING_ALAW, 8000},
    {"slin", ENCODING_S16LE, 8000},      {"slin12", ENCODING_S16LE, 12000},
    {"slin16", ENCODING_S16LE, 16000},   {"slin24", ENCODING_S16LE, 24000},
    {"slin32", ENCODING_S16LE, 32000},   {"slin44", ENCODING_S16LE, 44100},
    {"slin48", ENCODING_S16LE, 48000},   {"slin96", ENCODING_S16LE, 96000},
    {"slin192", ENCODING_S16LE, 192000},
};

/* Gives a plain event the form of a JSON one. */
static json_t *parse_plain(Span message)
{
    json_t *event = json_object();
    char *copy = strndup((const char *)message.bytes, message.size), *rest = copy;
    json_object_set_new(event, "event", json_string(strsep(&rest, " ")));
    for (char *value; (value = strsep(&rest, " \r\n"));) {
        const char *key = strsep(&value, ":");
        json_object_set_new(event, key, json_string(value));
    }
    free(copy);
    return event;
}

/* Only JSON has the channel's variables, and early releases give its name but not its id. */
static void start(SocketCall *call, const json_t *event)
{
    const char *id = json_text(json_object_get(event, "channel_variables"), "TIMBRE_CALL");
    if (!*id)
        id = json_text(event, "channel_id");
    for (size_t i = 0; i < COUNT_OF(FORMATS); i++)
        if (strcmp(json_text(event, "format"), FORMATS[i].name) == 0) {
            socket_call_start(call, *id ? id : json_text(event, "channel"),
                              layout_of(FORMATS[i].encoding, FORMATS[i].rate_hz, 1));
            return;
        }
    socket_call_refuse(call, "its format must be ulaw, alaw or slin; dial it with c(ulaw)");
}

static void take_text(SocketCall *call, Span message)
{
    if (call->started || !memmem(message.bytes, message.size, START, strlen(START)))
        return;
    json_t *event = *message.bytes == '{' ? socket_call_parse(call, message) : parse_plain(message);
    if (strcmp(json_text(event, "event"), START) == 0)
        start(call, event);
    json_decref(event);
}

const SocketDialect ASTERISK = {
    {"/v1/media/asterisk", NULL, socket_call_accept}, sizeof(SocketCall), take_text, NULL};
