/* jambonz's listen verb: one JSON message, and then s16le. Later text, such as a keypad digit, is
 * not read. */
#include "server/media/jambonz.h"

#include <string.h>

static void take_text(SocketCall *call, Span message)
{
    json_t *start = call->started ? NULL : socket_call_parse(call, message);
    if (!start)
        return;
    const json_t *rate = json_object_get(start, "sampleRate");
    const double rate_hz = rate ? json_number_value(rate) : AUDIO_RATE_HZ;
    const char *mix = json_text(start, "mixType");
    if (strcmp(mix, "mixed") == 0)
        socket_call_refuse(call, "mixType must be mono or stereo, since mixed holds both speakers");
    else
        socket_call_start(call, json_text(start, "callSid"),
                          layout_of(ENCODING_S16LE,
                                    rate_hz > 0 && rate_hz < UINT32_MAX ? (uint32_t)rate_hz : 0,
                                    strcmp(mix, "stereo") == 0 ? 2 : 1));
    json_decref(start);
}

const SocketDialect JAMBONZ = {
    {"/v1/media/jambonz", NULL, socket_call_accept}, sizeof(SocketCall), take_text, NULL};
