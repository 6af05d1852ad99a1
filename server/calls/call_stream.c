#include "server/calls/call_stream.h"

#include "common/base/clock.h"
#include "common/base/memory.h"
#include "server/calls/attachment.h"

enum {
    INLINE_SAMPLES = AUDIO_RATE_HZ / 2 /* more than this at once would hold up the loop */
};

static void release(Stream *stream)
{
    CallStream *call = (CallStream *)stream;
    attachment_release(call->attachment);
    hearing_clear(&call->hearing);
    if (call->state) {
        call->purpose->clear(call->state);
        memory_wipe_free(call->state, call->purpose->state_bytes);
    }
    intake_clear(&call->intake);
    stream->service->metrics.live_calls--;
}

CallStream *call_stream_of(Stream *stream)
{
    return stream->release == release ? (CallStream *)stream : NULL;
}

static bool push_batch(Stream *stream, Db *db, Error *error)
{
    (void)db;
    (void)error;
    CallStream *call = (CallStream *)stream;
    call->batch_count = hearing_push(&call->hearing, call->batch, call->batch_count);
    return true;
}

static bool start_next_recording(Stream *stream, Db *db, Error *error)
{
    (void)db;
    (void)error;
    CallStream *call = (CallStream *)stream;
    hearing_next_recording(&call->hearing);
    call->recordings++;
    return true;
}

static bool look(Stream *stream, Db *db, Error *error)
{
    CallStream *call = (CallStream *)stream;
    if (call->last_look) {
        call_finish(call->hearing.ears[0].call);
        hearing_finish_others(&call->hearing);
    } else {
        call_look(call->hearing.ears[0].call);
    }
    return call->purpose->judge(stream, db, error);
}

static void start_look(CallStream *call, bool last)
{
    call->last_look = last;
    call->looked_us = call->heard_us;
    if (call->purpose->kind == PURPOSE_VERIFY)
        stream_run(&call->stream, LANE_URGENT, look, WEIGHT_NONE);
    else
        stream_run(&call->stream, LANE_BULK, look, WEIGHT_BULK);
}

static void report_progress(CallStream *call)
{
    const double seconds = call_speech_seconds(call->hearing.ears[0].call);
    if ((int)seconds <= call->reported_seconds)
        return;
    call->reported_seconds = (int)seconds;
    Timbre__V1__Progress progress = {MESSAGE(progress), .speech_seconds = seconds,
                                     .needed_seconds = call->purpose->needed_seconds};
    session_send(call->stream.session, call->stream.id, REPLY(PROGRESS, .progress = &progress));
}

static bool is_listening(const CallStream *call)
{
    return call->purpose && call->stream.session && !call->stream.busy;
}

/* Moves the call on, as far as it can go without a step or more audio. */
static void advance(CallStream *call)
{
    while (is_listening(call)) {
        report_progress(call);
        const bool flushed = call->ended && intake_flush(&call->intake);
        if (call->hearing.window_end && call->hearing.samples == call->hearing.window_end) {
            stream_run(&call->stream, LANE_BULK, call->purpose->review, WEIGHT_BULK);
        } else if (call_look_due(call->hearing.ears[0].call)) {
            start_look(call, false);
        } else if (call->intake.count > INLINE_SAMPLES) {
            call->batch = intake_peek(&call->intake, &call->batch_count);
            stream_run(&call->stream, LANE_BULK, push_batch, WEIGHT_BULK);
        } else if (call->intake.count) {
            size_t count;
            const int16_t *samples = intake_peek(&call->intake, &count);
            intake_drop(&call->intake, hearing_push(&call->hearing, samples, count));
        } else if (flushed) {
            start_look(call, true);
        } else {
            call->wanted_samples =
                MIN(call_wanted_samples(call->hearing.ears[0].call), CALL_MOST_WANTED_SAMPLES);
            return;
        }
    }
}

static void cancel(CallStream *call)
{
    call->cancelled = true;
    if (!call->stream.busy)
        stream_fail(&call->stream, CODE(CANCELLED), "the call was cancelled");
}

static void resume(Stream *stream)
{
    CallStream *call = (CallStream *)stream;
    intake_drop(&call->intake, call->batch_count);
    call->batch_count = 0;
    if (call->cancelled)
        cancel(call);
    advance(call);
    if (call->attachment)
        attachment_pump(call->attachment);
}

static void expire(Stream *stream)
{
    const CallStream *call = (CallStream *)stream;
    const Config *config = stream->service->config;
    if (stream->expires_ms == call->opened_ms + config->limits.call_ms)
        stream_fail(stream, CODE(TIMEOUT), "the call has been open for %g s (limits.call_length)",
                    (double)config->limits.call_ms / 1000);
    else
        stream_fail(stream, CODE(TIMEOUT),
                    "the call has been silent for %g s (limits.call_idle_time)",
                    (double)config->limits.call_idle_ms / 1000);
}

static void note_activity(CallStream *call)
{
    const Config *config = call->stream.service->config;
    call->heard_us = clock_steady_us();
    call->stream.awaits_input = !call->ended || !call->purpose;
    stream_set_expiry(&call->stream, MIN(call->heard_us / 1000 + config->limits.call_idle_ms,
                                         call->opened_ms + config->limits.call_ms));
}

static bool start_recording(CallStream *call, const Timbre__V1__Format *format)
{
    static const Encoding ENCODINGS[] = {
        [PB(ENCODING__ENCODING_S16LE)] = ENCODING_S16LE,
        [PB(ENCODING__ENCODING_ULAW)] = ENCODING_ULAW,
        [PB(ENCODING__ENCODING_ALAW)] = ENCODING_ALAW,
    };
    Error error;
    if (!format || format->encoding == 0 || (size_t)format->encoding >= COUNT_OF(ENCODINGS))
        error_format(&error, "the call needs a format whose encoding is s16le, ulaw or alaw");
    else if (intake_start(&call->intake, ENCODINGS[format->encoding], format->rate_hz, &error))
        return true;
    stream_fail(&call->stream, CODE(INVALID), "%s", error.message);
    return false;
}

void call_stream_open(Session *session, uint64_t id, const Timbre__V1__Open *open)
{
    Service *service = session->shard->service;
    const int64_t calls = ++service->metrics.live_calls;
    const bool full = calls > service->config->limits.calls;
    CallStream *call = NULL;
    if (full || !admission_allows(&session->shard->admission, calls))
        session_send_failure(session, id, CODE(BUSY),
                             full ? "the daemon has its most open calls (limits.calls)"
                                  : "the daemon is behind with its calls (limits.lag)");
    else
        call = (CallStream *)stream_open(session, id, sizeof *call);
    if (!call) {
        service->metrics.live_calls--;
        return;
    }
    call->stream.resume = resume;
    call->stream.expire = expire;
    call->stream.release = release;
    call->opened_ms = clock_steady_ms();
    call->reported_seconds = -1;
    call->recordings = 1;
    note_activity(call);
    if (open->source_case == PB(OPEN__SOURCE_CALL_UUID))
        attachment_open(call, (Span){open->call_uuid.data, open->call_uuid.len});
    else
        start_recording(call, open->source_case == PB(OPEN__SOURCE_FORMAT) ? open->format : NULL);
}

void call_stream_claim(CallStream *call, const Purpose *purpose)
{
    Error error;
    call->purpose = purpose;
    call->state = memory_new(1, purpose->state_bytes, &error);
    if (!call->state) {
        stream_fail(&call->stream, CODE(BUSY), "%s", error.message);
        return;
    }
    note_activity(call);
    intake_keep_all(&call->intake);
    if (call->attachment)
        attachment_claim(call->attachment);
    stream_run(&call->stream, LANE_URGENT, purpose->prepare, WEIGHT_REQUEST);
}

void call_stream_feed(CallStream *call, Span *audio)
{
    const int64_t limit_ms = call->stream.service->config->limits.call_ms;
    note_activity(call);
    intake_write(&call->intake, audio);
    if (call->intake.total > (uint64_t)limit_ms * AUDIO_RATE_HZ / 1000)
        stream_fail(&call->stream, CODE(TOO_LARGE),
                    "the call has more than %g s of audio (limits.call_length)",
                    (double)limit_ms / 1000);
    if (call->intake.count >= call->wanted_samples)
        advance(call);
}

Footprint call_stream_footprint(const CallStream *call, const Session *session)
{
    const Intake *intake = &call->intake;
    return (Footprint){{session, &session->closed, &session->held, call, &call->stream.busy,
                        &call->stream.session, intake, &call->wanted_samples, intake->decoder,
                        intake->ring + (intake->first + intake->count) % intake->capacity}};
}

void call_stream_end(CallStream *call)
{
    call->ended = true;
    note_activity(call);
    advance(call);
}

static bool receive_audio(CallStream *call, ProtobufCBinaryData *audio)
{
    Span rest = {audio->data, audio->len};
    do
        call_stream_feed(call, &rest);
    while (rest.size && is_listening(call));
    *audio = (ProtobufCBinaryData){rest.size, (uint8_t *)rest.bytes};
    return rest.size == 0 || !call->stream.session;
}

/* It waits until the engine has had all of the recording before. */
static bool receive_next_recording(CallStream *call, const Timbre__V1__Format *format)
{
    if (!call->purpose || call->purpose->kind == PURPOSE_VERIFY) {
        stream_fail(&call->stream, CODE(OUT_OF_ORDER),
                    "a next recording must follow a purpose other than verify");
        return true;
    }
    note_activity(call);
    intake_flush(&call->intake);
    advance(call);
    if (call->stream.busy)
        return false;
    if (start_recording(call, format))
        stream_run(&call->stream, LANE_BULK, start_next_recording, WEIGHT_BULK);
    return true;
}

bool call_stream_receive(CallStream *call, Request *request)
{
    if (request->body_case == REQUEST(CANCEL))
        cancel(call);
    else if (call->attachment && request->body_case == REQUEST(END))
        attachment_stop(call->attachment);
    else if (call->attachment)
        stream_fail(&call->stream, CODE(OUT_OF_ORDER), "the call's audio comes from AudioSocket");
    else if (call->ended)
        stream_fail(&call->stream, CODE(OUT_OF_ORDER), "the call's audio has already ended");
    else if (request->body_case == REQUEST(AUDIO))
        return receive_audio(call, &request->audio);
    else if (request->body_case == REQUEST(NEXT_RECORDING))
        return receive_next_recording(call, request->next_recording);
    else
        call_stream_end(call);
    return true;
}
