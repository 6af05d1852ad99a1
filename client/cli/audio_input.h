/* Where a command's audio comes from, and getting it to the daemon. */
#pragma once

#include "client/cli/session.h"
#include "common/audio/file.h"

/* A command that takes audio starts its settings with this. */
typedef struct {
    size_t channel, far_channel;
    double start_seconds, end_seconds;
    int raw; /* a place in --raw's words, or NOT_RAW */
    size_t rate_hz;
    const char *call;
    double stop_seconds;
} InputSettings;

enum {
    NOT_RAW = -1
};

/* clang-format off */
#define INPUT_FILE_OPTIONS                                                                         \
    {"channel", "N", "The caller's channel in a recording of several, from 1", OPTION_COUNT,       \
     offsetof(InputSettings, channel), .least = 1, .most = 1024},                                  \
    {"far-channel", "N", "The agent's channel, whose echo is then left out", OPTION_COUNT,         \
     offsetof(InputSettings, far_channel), .least = 1, .most = 1024},                              \
    {"start", "SECONDS", "Leave out the audio before this time", OPTION_NUMBER,                    \
     offsetof(InputSettings, start_seconds), .least = 0, .most = AUDIO_MAX_SECONDS},               \
    {"end", "SECONDS", "Leave out the audio after this time", OPTION_NUMBER,                       \
     offsetof(InputSettings, end_seconds), .least = 0.01, .most = AUDIO_MAX_SECONDS},              \
    {"raw", "ulaw|alaw|s16le", "The audio is mono without a header, in this encoding",             \
     OPTION_CHOICE, .offset = offsetof(InputSettings, raw)},                                       \
    {"rate", "HZ", "The sample rate of --raw audio (default 8000)", OPTION_COUNT,                  \
     offsetof(InputSettings, rate_hz), .least = AUDIO_RATE_HZ, .most = AUDIO_MAX_RATE_HZ}

#define INPUT_CALL_OPTIONS                                                                         \
    {"call", "CALL", "Take the audio of this live call, by its UUID or other id", OPTION_TEXT,     \
     .offset = offsetof(InputSettings, call)},                                                     \
    {"stop-after", "SECONDS", "With --call, stop listening after this much speech",                \
     OPTION_NUMBER, offsetof(InputSettings, stop_seconds), .least = 1, .most = 3600}
/* clang-format on */

#define INPUT_FILE_HELP                                                                            \
    "FILE is WAV, AU, SPHERE, FLAC, MP3, Ogg or one of Asterisk's formats, or with ffmpeg "        \
    "installed M4A, WebM, AMR and more, at 8 kHz or more; - is standard input."

/* Checks that the options agree with each other and with the number of files. */
MUST_CHECK bool input_check_settings(const InputSettings *settings, size_t file_count,
                                     Error *error);

AudioOptions input_audio_options(const InputSettings *settings);

/* The form in which files with these options are sent. */
TimbreAudio input_audio_format(const AudioOptions *options);

/* Sends a file as the call's recording number `index`, from 0, stopping if the call finishes.
 * `audio` is what the call was opened with. False means that the file could not be read. */
MUST_CHECK bool input_send(TimbreClient *client, TimbreCall *call, const TimbreAudio *audio,
                           size_t index, const char *path, const AudioOptions *options,
                           Error *error);

/* A call's context, if it has one: it is told each time that the call may have news. */
typedef struct CallWatcher {
    void (*notice)(struct CallWatcher *watcher, TimbreCall *call);
} CallWatcher;

/* Gives an open call its purpose, from the command's arguments and settings. */
typedef bool (*Claim)(TimbreCall *call, const Invocation *invocation, TimbreError *failure);

/* Runs a call on the audio that the settings, and the arguments from `first_file` on, describe.
 * The call lasts as long as the session, and its result is also in the session's reply. */
MUST_CHECK const TimbreCall *input_run(Invocation *invocation, size_t first_file, Claim claim,
                                       Error *error);

/* input_run for a call that stores a voice under the first argument, which help shows as `what`.
 * `if_taken` is the advice for a name that is in use. */
MUST_CHECK const TimbreCall *input_run_enrollment(Invocation *invocation, const char *what,
                                                  const char *if_taken, Claim claim, Error *error);
