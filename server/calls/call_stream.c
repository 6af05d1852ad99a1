#include "server/calls/call_stream.h"

#include <math.h>
#include <string.h>

#include "common/base/clock.h"
#include "common/base/memory.h"
#include "models/decision/decide.h"

enum {
    BATCH_SAMPLES = 2 * AUDIO_RATE_HZ, /* also as far as a client may send ahead of the analysis */
    LIVE_SAMPLES = AUDIO_RATE_HZ /* a larger batch is a recording or a backlog, and can wait */
};

/* Steps */

static void count_result(Stream *stream)
{
    const CallStream *call = (CallStream *)stream;
    const Outcome *outcome = &call->outcome;
    const ResultEvent event = {call->purpose->kind, (int)outcome->decision, (int)outcome->reason,
                               outcome->scored ? &outcome->score.score : NULL,
                               clock_steady_us() - call->batch_us};
    metrics_count_result(&stream->service->metrics, &event);
    log_write(stream->service->log, LEVEL_DEBUG, "%s by %s: %s after %.1f s of speech",
              call->purpose->action, stream->caller.credential.name, outcome_reason(outcome).text,
              outcome->speech_seconds);
    stream->on_abandon = NULL;
}

bool call_stream_conclude(Stream *stream, Db *db, Error *error)
{
    CallStream *call = (CallStream *)stream;
    const ModelSession *primary = call->analysis.primary;
    Outcome *outcome = &call->outcome;
    outcome->model = primary ? model_hash(primary->model->model) : "";
    outcome->audio_seconds = (double)call->analysis.samples / AUDIO_RATE_HZ;
    if (call->tap && outcome->reason == BECAUSE(WRONG_FORMAT))
        outcome->note = "Asterisk's Dial(AudioSocket/...) sends G.711 labelled as linear unless "
                        "it is given /c(slin)";
    const AuditEntry entry = {.action = call->purpose->action,
                              .reference = call->reference,
                              .speaker = call->speaker.text};
    Timbre__V1__Result *result = outcome_message(outcome, &db->sql.arena, error);
    stream->on_commit = count_result;
    return result && outcome_audit(outcome, stream, db, entry, error) &&
           stream_reply(stream, REPLY(RESULT, .result = result), error);
}

/* Reports each further second of speech, and works out how much audio to wait for. Speech grows no
 * faster than the audio, give or take one of the gate's blocks. */
static bool report_progress(CallStream *call, Error *error)
{
    const ModelSession *primary = call->analysis.primary;
    const double seconds = call_speech_seconds(primary->call);
    double next_seconds = floor(seconds) + 1;
    if (primary->live && call->looks < LOOKS)
        next_seconds = fmin(next_seconds, policy_look_seconds(call->looks));
    call->wanted_samples =
        (size_t)fmax((next_seconds - seconds) * AUDIO_RATE_HZ - GATE_BLOCK_SAMPLES,
                     (double)call_wanted_samples(primary->call));
    if ((int)seconds <= call->reported_seconds)
        return true;
    call->reported_seconds = (int)seconds;
    Timbre__V1__Progress progress = {MESSAGE(progress), .speech_seconds = seconds,
                                     .needed_seconds = call->purpose->needed_seconds};
    return stream_emit(&call->stream, REPLY(PROGRESS, .progress = &progress), error);
}

static bool prepare(Stream *stream, Db *db, Error *error)
{
    CallStream *call = (CallStream *)stream;
    return call->purpose->prepare(stream, db, error) &&
           (stream->next.store || report_progress(call, error));
}

/* Takes the batch up to the next look, if one falls in it. */
static bool analyse_batch(Stream *stream, Error *error)
{
    CallStream *call = (CallStream *)stream;
    Call *primary = call->analysis.primary->call;
    int16_t samples[BATCH_SAMPLES], far[BATCH_SAMPLES];
    const bool has_far = audio_buffer_peek(call->audio, samples, far, call->batch_samples);
    const size_t used =
        analysis_push(&call->analysis, samples, has_far ? far : NULL, call->batch_samples);
    audio_buffer_drop(call->audio, used);
    explicit_bzero(samples, call->batch_samples * sizeof *samples);
    explicit_bzero(far, has_far ? call->batch_samples * sizeof *far : 0);
    const bool look_due = call_look_due(primary);
    call->looks += look_due;
    call->ended = !look_due && call->last_batch && used == call->batch_samples;
    if (!report_progress(call, error))
        return false;
    if (look_due) {
        call_look(primary);
    } else if (call->ended) {
        call_finish(primary);
        analysis_finish_followers(&call->analysis);
    } else {
        return true;
    }
    return call_check(primary, error) && call->purpose->look(stream, error);
}

static bool start_next_recording(Stream *stream, Error *error)
{
    CallStream *call = (CallStream *)stream;
    analysis_next_recording(&call->analysis);
    call->recordings++;
    return report_progress(call, error);
}

static bool refuse_format(Stream *stream, Db *db, Error *error)
{
    const Evidence evidence = {.audio_problem = REASON_WRONG_FORMAT};
    ((CallStream *)stream)->outcome = outcome_of(decide(&evidence, (Policy){0}));
    return call_stream_conclude(stream, db, error);
}

/* The loop's side */

static bool has_ended(const CallStream *call)
{
    return call->end_position != UINT64_MAX;
}

static bool is_waiting(const CallStream *call)
{
    return call->purpose && call->stream.client && !call->stream.busy;
}

static void note_input(CallStream *call)
{
    const Config *config = call->stream.service->config;
    call->heard_us = clock_steady_us();
    call->stream.awaits_input = !has_ended(call) || !call->purpose;
    const int64_t due_ms = call->tap && tap_is_awaited(call->tap)
                               ? call->opened_ms + config->audiosocket.wait_ms
                               : call->heard_us / 1000 + config->limits.call_idle_ms;
    stream_set_expiry(&call->stream, MIN(due_ms, call->opened_ms + config->limits.call_ms));
}

/* A media source watches for silence itself. */
static void expire(Stream *stream)
{
    CallStream *call = (CallStream *)stream;
    const Config *config = stream->service->config;
    const AudioStatus audio = audio_buffer_status(call->audio);
    if (stream->expires_ms == call->opened_ms + config->limits.call_ms)
        stream_fail(stream, CODE(TIMEOUT), "the call has been open for %g s (limits.call_length)",
                    (double)config->limits.call_ms / 1000);
    else if (call->tap && tap_is_awaited(call->tap))
        stream_fail(stream, CODE(NOT_FOUND),
                    "no call with that id reached this daemon within %g s (audiosocket.wait)",
                    (double)config->audiosocket.wait_ms / 1000);
    else if (clock_steady_ms() < call->heard_us / 1000 + config->limits.call_idle_ms ||
             (call->tap && !audio.ended && !audio.fault))
        note_input(call);
    else
        stream_fail(stream, CODE(TIMEOUT),
                    "the call has been silent for %g s (limits.call_idle_time)",
                    (double)config->limits.call_idle_ms / 1000);
}

/* Ends the audio after what has already arrived. */
static void end_audio(CallStream *call)
{
    audio_buffer_keep_all(call->audio);
    const AudioStatus audio = audio_buffer_status(call->audio);
    call->end_position = MIN(call->end_position, audio.first + audio.count);
    note_input(call);
}

static void start_batch(CallStream *call, size_t available)
{
    call->batch_samples = MIN(available, BATCH_SAMPLES);
    call->last_batch = has_ended(call) && available <= BATCH_SAMPLES;
    call->batch_us = call->tap ? clock_steady_us() : call->heard_us;
    const bool urgent = call->last_batch ? call->purpose->kind == PURPOSE_VERIFY
                                         : call->batch_samples <= LIVE_SAMPLES;
    stream_run(&call->stream, (Step){urgent ? LANE_URGENT : LANE_BULK, .compute = analyse_batch},
               urgent ? WEIGHT_NONE : WEIGHT_BULK);
}

static void take_next_step(CallStream *call, AudioStatus audio)
{
    Stream *stream = &call->stream;
    const CallAnalysis *analysis = &call->analysis;
    const size_t available = MIN(audio.count, call->end_position - audio.first);
    if (audio.fault)
        stream_fail(stream, audio.code, "the call's audio broke off: %s", audio.fault);
    else if (audio.wrong_format)
        stream_run(stream, (Step){LANE_WRITE, .store = refuse_format}, WEIGHT_REQUEST);
    else if (analysis->window_end && analysis->samples == analysis->window_end)
        stream_run(stream, (Step){LANE_BULK, .store = call->purpose->review}, WEIGHT_BULK);
    else if (available >= call->wanted_samples || has_ended(call))
        start_batch(call, available);
    else if (call->tap)
        audio_buffer_await(call->audio, call->wanted_samples, &stream->wakeup);
}

static void advance(CallStream *call)
{
    const int64_t limit_ms = call->stream.service->config->limits.call_ms;
    const AudioStatus audio = audio_buffer_status(call->audio);
    if (audio.first + audio.count > (uint64_t)limit_ms * AUDIO_RATE_HZ / 1000)
        stream_fail(&call->stream, CODE(TOO_LARGE),
                    "the call has more than %g s of audio (limits.call_length)",
                    (double)limit_ms / 1000);
    if (!is_waiting(call))
        return;
    if (audio.ended && !has_ended(call))
        end_audio(call);
    take_next_step(call, audio);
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
    if (call->cancelled)
        cancel(call);
    advance(call);
}

static void release(Stream *stream)
{
    CallStream *call = (CallStream *)stream;
    if (call->tap)
        tap_detach(call->tap);
    else
        audio_buffer_free(call->audio);
    analysis_clear(&call->analysis);
    if (call->state && call->purpose->clear)
        call->purpose->clear(call->state);
    stream->service->metrics.live_calls--;
}

CallStream *call_stream_of(Stream *stream)
{
    return stream->release == release ? (CallStream *)stream : NULL;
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
    else if (audio_buffer_set_legs(call->audio, ENCODINGS[format->encoding], format->rate_hz,
                                   format->far_leg, &error))
        return true;
    stream_fail(&call->stream, CODE(INVALID), "%s", error.message);
    return false;
}

static void attach(CallStream *call, ProtobufCBinaryData uuid)
{
    Stream *stream = &call->stream;
    Switchboard *board = stream->service->switchboard;
    Error error;
    if (!board)
        stream_fail(stream, CODE(UNSUPPORTED),
                    "the daemon does not listen for AudioSocket calls; set audiosocket.listen");
    else if (uuid.len != WIRE_UUID_BYTES)
        stream_fail(stream, CODE(INVALID), "a call's UUID has %d bytes", WIRE_UUID_BYTES);
    else if (!(call->tap = tap_attach(board, call_id_of_uuid(uuid.data).text, &error)))
        stream_fail(stream, CODE(CONFLICT), "%s", error.message);
    else
        call->audio = tap_audio(call->tap);
}

static CallStream *admit(Client *client, uint64_t id)
{
    Service *service = client->shard->service;
    const int64_t calls = ++service->metrics.live_calls;
    const bool full = calls > service->config->limits.calls;
    CallStream *call = NULL;
    if (full || !admission_allows(&client->shard->admission, calls))
        client_send_failure(client, id, CODE(BUSY),
                            full ? "the daemon has its most open calls (limits.calls)"
                                 : "the daemon is behind with its calls (limits.lag)");
    else
        call = (CallStream *)stream_open(client, id, sizeof *call);
    if (!call)
        service->metrics.live_calls--;
    return call;
}

void call_stream_open(Client *client, uint64_t id, const Timbre__V1__Open *open)
{
    CallStream *call = admit(client, id);
    if (!call)
        return;
    call->stream.resume = resume;
    call->stream.expire = expire;
    call->stream.release = release;
    call->opened_ms = clock_steady_ms();
    call->end_position = UINT64_MAX;
    call->reported_seconds = -1;
    call->recordings = 1;
    Error error;
    if (open->source_case == PB(OPEN__SOURCE_CALL_UUID))
        attach(call, open->call_uuid);
    else if ((call->audio = audio_buffer_new(&error)))
        start_recording(call, open->source_case == PB(OPEN__SOURCE_FORMAT) ? open->format : NULL);
    else
        stream_fail(&call->stream, CODE(BUSY), "%s", error.message);
    note_input(call);
}

void call_stream_start(CallStream *call, const Purpose *purpose)
{
    Error error;
    call->purpose = purpose;
    call->state = arena_take(&call->stream.arena, 1, purpose->state_bytes, &error);
    if (!call->state) {
        stream_fail(&call->stream, CODE(BUSY), "%s", error.message);
        return;
    }
    note_input(call);
    call->batch_us = call->heard_us;
    audio_buffer_keep_all(call->audio);
    stream_run(&call->stream, (Step){LANE_URGENT, .store = prepare}, WEIGHT_REQUEST);
}

Footprint call_stream_footprint(const CallStream *call)
{
    const Stream *stream = &call->stream;
    return (Footprint){{stream->client, &stream->client->closed, stream, &stream->client,
                        &call->purpose, &call->heard_us, &call->wanted_samples, call->audio}};
}

static bool receive_audio(CallStream *call, ProtobufCBinaryData *audio)
{
    note_input(call);
    const Span rest =
        audio_buffer_write_some(call->audio, (Span){audio->data, audio->len}, BATCH_SAMPLES);
    *audio = (ProtobufCBinaryData){rest.size, (uint8_t *)rest.bytes};
    advance(call);
    return rest.size == 0 || !call->stream.client;
}

/* It waits until the analysis has had all of the recording before. */
static bool receive_next_recording(CallStream *call, const Timbre__V1__Format *format)
{
    if (!call->purpose || call->purpose->kind == PURPOSE_VERIFY) {
        stream_fail(&call->stream, CODE(OUT_OF_ORDER),
                    "a next recording must follow a purpose other than verify");
        return true;
    }
    note_input(call);
    audio_buffer_flush(call->audio);
    if (is_waiting(call))
        call->wanted_samples = 1;
    advance(call);
    if (call->stream.busy)
        return false;
    if (call->stream.client && start_recording(call, format))
        stream_run(&call->stream, (Step){LANE_BULK, .compute = start_next_recording}, WEIGHT_BULK);
    return true;
}

static void receive_end(CallStream *call)
{
    if (!call->tap)
        audio_buffer_end(call->audio);
    end_audio(call);
    advance(call);
}

bool call_stream_receive(CallStream *call, Request *request)
{
    if (request->body_case == REQUEST(CANCEL))
        cancel(call);
    else if (call->tap && request->body_case != REQUEST(END))
        stream_fail(&call->stream, CODE(OUT_OF_ORDER),
                    "the call's audio comes from its media source");
    else if (!call->tap && has_ended(call))
        stream_fail(&call->stream, CODE(OUT_OF_ORDER), "the call's audio has already ended");
    else if (request->body_case == REQUEST(AUDIO))
        return receive_audio(call, &request->audio);
    else if (request->body_case == REQUEST(NEXT_RECORDING))
        return receive_next_recording(call, request->next_recording);
    else
        receive_end(call);
    return true;
}
