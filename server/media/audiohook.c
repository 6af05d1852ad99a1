/* Genesys Cloud's AudioHook, version 2: numbered JSON messages around binary audio. Pauses and
 * discarded stretches need no answer, since both legs stop and go on together. */
#include "server/media/audiohook.h"

#include <string.h>

#include "server/media/signature.h"

#define PROBE_ID "00000000-0000-0000-0000-000000000000"

typedef struct {
    SocketCall call;
    json_int_t sent;
} AudioHook;

/* It takes over `parameters`. */
static void answer(AudioHook *hook, const json_t *message, const char *type, json_t *parameters)
{
    json_t *reply =
        json_pack("{s:s, s:s, s:s, s:I, s:I, s:o}", "version", "2", "id", json_text(message, "id"),
                  "type", type, "seq", ++hook->sent, "clientseq",
                  json_integer_value(json_object_get(message, "seq")), "parameters", parameters);
    char *text = json_dumps(reply, JSON_COMPACT);
    if (text)
        websocket_send_text(&hook->call.socket, text);
    else
        websocket_close(&hook->call.socket, CODE(BUSY), "out of memory");
    free(text);
    json_decref(reply);
}

/* The result has no `channel` unless the offer has the customer's, which is "external". */
static SampleLayout layout_of_offer(const json_t *offer)
{
    const json_t *channels = json_object_get(offer, "channels");
    const json_int_t rate_hz = json_integer_value(json_object_get(offer, "rate"));
    const bool linear = strcmp(json_text(offer, "format"), "L16") == 0;
    SampleLayout layout = layout_of(linear ? ENCODING_S16LE : ENCODING_ULAW, (uint32_t)rate_hz,
                                    json_array_size(channels));
    if (strcmp(json_text(offer, "type"), "audio") != 0 || rate_hz != layout.rate_hz ||
        (!linear && strcmp(json_text(offer, "format"), "PCMU") != 0))
        return layout;
    for (size_t i = 0; i < layout.channels; i++) {
        const char *name = json_string_value(json_array_get(channels, i));
        if (name && strcmp(name, "external") == 0)
            layout.channel = i + 1;
        else if (name && strcmp(name, "internal") == 0)
            layout.far_channel = i + 1;
    }
    return layout;
}

/* It takes the first offer with both legs, or else the first with the customer's. */
static void open_call(AudioHook *hook, const json_t *message)
{
    const json_t *parameters = json_object_get(message, "parameters"),
                 *offers = json_object_get(parameters, "media");
    const char *conversation = json_text(parameters, "conversationId");
    const bool is_probe = strcmp(conversation, PROBE_ID) == 0;
    json_t *chosen = NULL;
    SampleLayout best = {0};
    for (size_t i = 0; i < json_array_size(offers); i++) {
        const SampleLayout layout = layout_of_offer(json_array_get(offers, i));
        if (layout.channel && (!chosen || (layout.far_channel && !best.far_channel))) {
            chosen = json_array_get(offers, i);
            best = layout;
        }
    }
    if (!chosen && !is_probe) {
        const char *why = "no offer has the external channel as PCMU or L16";
        answer(hook, message, "disconnect",
               json_pack("{s:s, s:s}", "reason", "error", "info", why));
        socket_call_refuse(&hook->call, why);
        return;
    }
    if (is_probe)
        socket_call_hang_up(&hook->call);
    else
        socket_call_start(&hook->call, conversation, best);
    answer(hook, message, "opened",
           json_pack("{s:[O*], s:b}", "media", chosen, "startPaused", false));
}

static void take_text(SocketCall *call, Span text)
{
    AudioHook *hook = (AudioHook *)call;
    json_t *message = socket_call_parse(call, text);
    const char *type = json_text(message, "type");
    if (strcmp(type, "open") == 0) {
        open_call(hook, message);
    } else if (strcmp(type, "ping") == 0) {
        answer(hook, message, "pong", json_object());
    } else if (strcmp(type, "close") == 0) {
        socket_call_hang_up(call);
        answer(hook, message, "closed", json_object());
    }
    json_decref(message);
}

static bool check_signature(const Http *http, const void *media, Error *error)
{
    return signature_check_genesys(http, &((const Media *)media)->genesys_secret, error);
}

const SocketDialect AUDIOHOOK = {{"/v1/media/audiohook", check_signature, socket_call_accept},
                                 sizeof(AudioHook),
                                 take_text,
                                 NULL};
