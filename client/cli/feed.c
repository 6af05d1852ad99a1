#include "client/cli/feed.h"

#include <poll.h>
#include <stdio.h>
#include <unistd.h>

#include "client/cli/slips.h"
#include "common/audio/reader.h"
#include "common/base/memory.h"

enum {
    CHUNK_SAMPLES = 8192,
    BACKLOG_BYTES = 256 << 10
};

bool feed_check(const FeedSettings *settings, size_t file_count, Error *error)
{
    const bool raw = settings->raw != NOT_RAW;
    if (settings->call_uuid && (file_count || raw || settings->channel))
        return error_set(error, "--call takes the place of FILE, --raw and --channel");
    if (!settings->call_uuid && !file_count)
        return error_set(error, "name a FILE of audio (- for standard input), or give --call UUID");
    if (!settings->call_uuid && settings->stop_seconds != 0)
        return error_set(error, "--stop-after goes with --call");
    if (settings->rate_hz && !raw)
        return error_set(error, "--rate goes with --raw; other files state their own rate");
    return true;
}

AudioOptions feed_audio_options(const FeedSettings *settings)
{
    static const Encoding RAW_ENCODINGS[] = {ENCODING_ULAW, ENCODING_ALAW, ENCODING_S16LE};
    return (AudioOptions){
        .channel = (unsigned)settings->channel,
        .raw = settings->raw != NOT_RAW,
        .encoding = RAW_ENCODINGS[MAX(settings->raw, 0)],
        .rate_hz = (uint32_t)settings->rate_hz,
    };
}

/* Runs the client once it has work or `fd`, which may be -1, has input. Returns whether it has. */
static bool await(TimbreCall *call, int fd)
{
    struct pollfd watched[] = {{timbre_fd(call->client), POLLIN, 0}, {fd, POLLIN, 0}};
    poll(watched, COUNT_OF(watched), -1);
    timbre_process(call->client);
    return watched[1].revents != 0;
}

static bool send_chunk(TimbreCall *call, AudioReader *reader, Error *error)
{
    int16_t samples[CHUNK_SAMPLES];
    size_t count;
    if (!audio_reader_read(reader, samples, COUNT_OF(samples), &count, error))
        return false;
    timbre_call_send(call, samples, count * sizeof *samples);
    timbre_process(call->client);
    return true;
}

bool feed_recording(TimbreCall *call, size_t index, const char *path, const AudioOptions *options,
                    Error *error)
{
    if (index > 0)
        timbre_call_next_recording(call);
    AudioReader *reader = audio_reader_open(path, options, error);
    bool readable = reader != NULL;
    while (readable && !audio_reader_ended(reader) && !timbre_call_finished(call)) {
        const int fd = audio_reader_awaited_fd(reader);
        if (timbre_call_backlog_bytes(call) > BACKLOG_BYTES)
            await(call, -1);
        else if (fd < 0 || await(call, fd))
            readable = send_chunk(call, reader, error);
    }
    audio_reader_close(reader);
    return readable;
}

static bool feed_files(TimbreCall *call, char *const *paths, size_t count,
                       const FeedSettings *settings, Error *error)
{
    const AudioOptions options = feed_audio_options(settings);
    for (size_t i = 0; i < count; i++)
        if (!feed_recording(call, i, paths[i], &options, error))
            return false;
    timbre_call_end(call);
    return true;
}

static void listen_to_call(TimbreCall *call, double stop_seconds)
{
    const bool visible = isatty(STDERR_FILENO);
    while (!timbre_call_finished(call)) {
        const TimbreProgress progress = timbre_call_progress(call);
        if (visible)
            fprintf(stderr, "\rListening: %.0f s of speech", progress.speech_seconds);
        if (stop_seconds != 0 && progress.speech_seconds >= stop_seconds)
            timbre_call_end(call);
        await(call, -1);
    }
    if (visible)
        fputs("\r\033[K", stderr);
}

const TimbreCall *feed_run(Invocation *invocation, size_t first_file, Claim claim, Error *error)
{
    Session *session = invocation->globals;
    const FeedSettings *settings = invocation->settings;
    const size_t file_count = invocation->argument_count - first_file;
    if (!feed_check(settings, file_count, error) || !session_client(session, error))
        return NULL;
    TimbreCall *call = timbre_open(
        session->client, &(TimbreAudio){.call_uuid = settings->call_uuid}, &session->failure);
    if (call && claim(call, invocation, &session->failure)) {
        if (settings->call_uuid)
            listen_to_call(call, settings->stop_seconds);
        else if (!feed_files(call, invocation->arguments + first_file, file_count, settings, error))
            return NULL;
        if (timbre_call_wait(call, &session->failure))
            return call;
    }
    session_fail(session, error);
    return NULL;
}

const TimbreCall *feed_enrollment(Invocation *invocation, const char *what, const char *if_taken,
                                  Claim claim, Error *error)
{
    const Session *session = invocation->globals;
    const AudioOptions options = feed_audio_options(invocation->settings);
    SeenFiles seen = {0};
    bool sound = slips_check_id(what, invocation->arguments[0], &options, error);
    for (size_t i = 1; sound && i < invocation->argument_count; i++)
        sound = slips_check_file(&seen, invocation->arguments[i], options.channel, error);
    slips_forget(&seen);
    const TimbreCall *call = sound ? feed_run(invocation, 1, claim, error) : NULL;
    if (!call && session->failure.code == TIMBRE_ERROR_ALREADY_EXISTS)
        error_format(error, "%s; %s", session->failure.message, if_taken);
    return call;
}
