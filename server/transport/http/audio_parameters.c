#include "server/transport/http/audio_parameters.h"

#include <string.h>
#include <uuid/uuid.h>

#include "server/transport/http/sample_layout.h"

#define FIELD(field, ...) .offset = offsetof(AudioParameters, field), .rule = {.type = __VA_ARGS__}

bool call_id_parse(void *id, const char *text, Error *error)
{
    const size_t length = strlen(text);
    if (!length || length > WIRE_MAX_NAME_BYTES || wire_text_span(text) != length)
        return error_set(error, "a call's id must be 1 to %d bytes of text", WIRE_MAX_NAME_BYTES);
    uuid_t uuid;
    if (uuid_parse(text, uuid) == 0)
        *(CallId *)id = call_id_of_uuid(uuid);
    else
        memcpy(id, text, length + 1);
    return true;
}

const Setting AUDIO_PARAMETERS[] = {
    {"call", .offset = offsetof(AudioParameters, call), .parse = call_id_parse,
     .help = "The platform's id of a live call, whose audio takes the place of the body"},
    {"stop_after", FIELD(stop_seconds, VALUE_NUMBER, 1, 3600),
     .help = "Stop listening after this many seconds of speech"},
    {"encoding", FIELD(encoding, VALUE_CHOICE, .words = "s16le|ulaw|alaw"),
     .help = "The encoding of audio that has no WAV header"},
    {"rate", FIELD(rate_hz, VALUE_COUNT, AUDIO_RATE_HZ, AUDIO_MAX_RATE_HZ),
     .help = "Its sample rate; 8000 by default"},
    {"channels", FIELD(channels, VALUE_COUNT, 1, LAYOUT_MAX_CHANNELS),
     .help = "Its number of interleaved channels; 1 by default"},
    {"channel", FIELD(channel, VALUE_COUNT, 1, LAYOUT_MAX_CHANNELS),
     .help = "The caller's channel, which must be given if the channels differ"},
    {"far_channel", FIELD(far_channel, VALUE_COUNT, 1, LAYOUT_MAX_CHANNELS),
     .help = "The other party's channel, whose echo is left out"},
    {"start", FIELD(start_seconds, VALUE_NUMBER, 0, 86400),
     .help = "Skip this many seconds of the body"},
    {"end", FIELD(end_seconds, VALUE_NUMBER, 0.01, 86400),
     .help = "Stop this many seconds into the body"},
    {0},
};

bool audio_parameter_set(void *reader, const char *name, const char *value, Error *error)
{
    const Setting *setting = AUDIO_PARAMETERS;
    while (setting->key && strcmp(setting->key, name) != 0)
        setting++;
    if (!setting->key)
        return error_set(error, "there is no parameter \"%s\"", name);
    AudioParameters *parameters = ((SettingsReader *)reader)->target;
    parameters->headerless |= setting->offset == offsetof(AudioParameters, encoding);
    parameters->describes_body |= setting->offset >= offsetof(AudioParameters, encoding);
    return settings_set(reader, name, value, error);
}
