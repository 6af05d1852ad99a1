/* What a URL says of its audio, for uploads and for WebSockets alike. */
#pragma once

#include "common/settings/setting.h"
#include "server/calls/switchboard.h"

typedef struct {
    CallId call;
    double stop_seconds; /* 0 for none */
    int encoding;        /* an Encoding */
    uint64_t rate_hz;
    uint64_t channels;
    uint64_t channel; /* from 1; 0 if it is not given */
    uint64_t far_channel;
    double start_seconds;
    double end_seconds;  /* 0 for none */
    bool headerless;     /* an encoding is given */
    bool describes_body; /* any is given but the first two */
} AudioParameters;

/* They have no defaults in the table: start from AUDIO_DEFAULTS. */
extern const Setting AUDIO_PARAMETERS[];

#define AUDIO_DEFAULTS ((AudioParameters){.rate_hz = AUDIO_RATE_HZ, .channels = 1})

/* A ParameterVisit, whose context is a SettingsReader of that table. */
MUST_CHECK bool audio_parameter_set(void *reader, const char *name, const char *value,
                                    Error *error);

/* Checks a platform's name for a call, and copies it into a CallId; a UUID in lower case. */
MUST_CHECK bool call_id_parse(void *id, const char *text, Error *error);
