#include "client/cli/audio_input.h"

#include <poll.h>
#include <stdio.h>
#include <unistd.h>

#include "client/cli/input_checks.h"
#include "common/audio/reader.h"
#include "common/base/memory.h"

enum {
    BACKLOG_BYTES = 256 << 10
};

bool input_check_settings(const InputSettings *settings, size_t file_count, Error *error)
{
    const bool raw = settings->raw != NOT_RAW;
    const bool part = settings->channel || settings->far_channel ||
                      settings->start_seconds + settings->end_seconds != 0;
    if (settings->call && (file_count || raw || part))
        return error_set(error, "--call takes the place of FILE and the options that describe one");
    if (!settings->call && !file_count)
        return error_set(error, "name a FILE of audio (- for standard input), or give --call CALL");
    if (!settings->call && settings->stop_seconds != 0)
        return error_set(error, "--stop-after goes with --call");
    if (settings->rate_hz && !raw)
        return error_set(error, "--rate goes with --raw; other files state their own rate");
    return true;
}

AudioOptions input_audio_options(const InputSettings *settings)
{
    static const Encoding RAW_ENCODINGS[] = {ENCODING_ULAW, ENCODING_ALAW, ENCODING_S16LE};
    return (AudioOptions){
        .part = {(unsigned)settings->channel, (unsigned)settings->far_channel,
                 settings->start_seconds, settings->end_seconds},
        .raw = settings->raw != NOT_RAW,
        .encoding = RAW_ENCODINGS[MAX(settings->raw, 0)],
        .rate_hz = (uint32_t)settings->rate_hz,
        .keep_rate = settings->rate_hz != 0,
    };
}

TimbreAudio input_audio_format(const AudioOptions *options)
{
    return (TimbreAudio){.rate_hz = options->rate_hz, .far_leg = options->part.far_channel != 0};
}

static void process(TimbreClient *client, TimbreCall *call)
{
    CallWatcher *watcher = timbre_call_context(call);
    timbre_process(client);
    if (watcher)
        watcher->notice(watcher, call);
}

/* Runs the client once it has work or `fd`, which may be -1, has input. Returns whether it has. */
static bool await(TimbreClient *client, TimbreCall *call, int fd)
{
    struct pollfd watched[] = {{timbre_fd(client), POLLIN, 0}, {fd, POLLIN, 0}};
    poll(watched, COUNT_OF(watched), -1);
    process(client, call);
    return watched[1].revents != 0;
}

/* A recording without a far channel, among others that have one, gets silence for it. */
static void send_pairs(TimbreCall *call, Legs piece)
{
    int16_t pairs[4096][2];
    for (size_t done = 0, count; (count = MIN(piece.count - done, COUNT_OF(pairs)));
         done += count) {
        for (size_t i = 0; i < count; i++) {
            pairs[i][0] = piece.samples[done + i];
            pairs[i][1] = (int16_t)(piece.far ? piece.far[done + i] : 0);
        }
        timbre_call_send(call, pairs, count * sizeof *pairs);
    }
}

static bool send_chunk(TimbreClient *client, TimbreCall *call, bool far_leg, AudioReader *reader,
                       Error *error)
{
    Legs piece;
    if (!audio_reader_read(reader, &piece, error))
        return false;
    if (far_leg)
        send_pairs(call, piece);
    else
        timbre_call_send(call, piece.samples, piece.count * sizeof *piece.samples);
    process(client, call);
    return true;
}

bool input_send(TimbreClient *client, TimbreCall *call, const TimbreAudio *audio, size_t index,
                const char *path, const AudioOptions *options, Error *error)
{
    if (index > 0)
        timbre_call_next_recording(call);
    AudioReader *reader = audio_reader_open(path, options, error);
    bool readable = reader != NULL;
    while (readable && !audio_reader_ended(reader) && !timbre_call_finished(call)) {
        const int fd = audio_reader_awaited_fd(reader);
        if (timbre_call_backlog_bytes(call) > BACKLOG_BYTES)
            await(client, call, -1);
        else if (fd < 0 || await(client, call, fd))
            readable = send_chunk(client, call, audio->far_leg, reader, error);
    }
    audio_reader_close(reader);
    return readable;
}

static bool send_files(TimbreClient *client, TimbreCall *call, char *const *paths, size_t count,
                       const InputSettings *settings, Error *error)
{
    const AudioOptions options = input_audio_options(settings);
    const TimbreAudio audio = input_audio_format(&options);
    for (size_t i = 0; i < count; i++)
        if (!input_send(client, call, &audio, i, paths[i], &options, error))
            return false;
    timbre_call_end(call);
    return true;
}

static void listen_to_call(TimbreClient *client, TimbreCall *call, double stop_seconds)
{
    const bool visible = isatty(STDERR_FILENO) && !timbre_call_context(call);
    while (!timbre_call_finished(call)) {
        const TimbreProgress progress = timbre_call_progress(call);
        if (visible)
            fprintf(stderr, "\rListening: %.0f s of speech", progress.speech_seconds);
        if (stop_seconds != 0 && progress.speech_seconds >= stop_seconds)
            timbre_call_end(call);
        await(client, call, -1);
    }
    if (visible)
        fputs("\r\033[K", stderr);
}

const TimbreCall *input_run(Invocation *invocation, size_t first_file, Claim claim, Error *error)
{
    Session *session = invocation->globals;
    const InputSettings *settings = invocation->settings;
    const size_t file_count = invocation->argument_count - first_file;
    if (!input_check_settings(settings, file_count, error) || !session_client(session, error))
        return NULL;
    const AudioOptions options = input_audio_options(settings);
    TimbreAudio audio = input_audio_format(&options);
    audio.call_id = settings->call;
    TimbreCall *call = timbre_open(session->client, &audio, &session->failure);
    if (call && claim(call, invocation, &session->failure)) {
        if (settings->call)
            listen_to_call(session->client, call, settings->stop_seconds);
        else if (!send_files(session->client, call, invocation->arguments + first_file, file_count,
                             settings, error))
            return NULL;
        while (!timbre_call_finished(call))
            await(session->client, call, -1);
        return session_wait(session, call, error) ? call : NULL;
    }
    session_fail(session, error);
    return NULL;
}

const TimbreCall *input_run_enrollment(Invocation *invocation, const char *what,
                                       const char *if_taken, Claim claim, Error *error)
{
    const Session *session = invocation->globals;
    const AudioOptions options = input_audio_options(invocation->settings);
    SeenFiles seen = {0};
    bool sound = input_check_id(what, invocation->arguments[0], &options, error);
    for (size_t i = 1; sound && i < invocation->argument_count; i++)
        sound = input_check_file(&seen, invocation->arguments[i], &options.part, error);
    seen_files_free(&seen);
    const TimbreCall *call = sound ? input_run(invocation, 1, claim, error) : NULL;
    if (!call && session->failure.code == TIMBRE_ERROR_ALREADY_EXISTS)
        error_format(error, "%s; %s", session->failure.message, if_taken);
    return call;
}
