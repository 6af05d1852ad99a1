#include "server/calls/call_stream.h"

#include <math.h>
#include <string.h>

#include "common/base/clock.h"
#include "common/base/memory.h"
#include "models/decision/decide.h"
#include "server/calls/open_call.h"
#include "server/calls/redirect.h"

enum {
    BATCH_SAMPLES = 2 * AUDIO_RATE_HZ, /* also as far as a client may send ahead of the analysis */
    LIVE_SAMPLES = AUDIO_RATE_HZ /* a larger batch is a recording or a backlog, and can wait */
};

/* Steps */

void call_stream_count_result(const CallStream *call)
{
    const Stream *stream = &call->stream;
    const Outcome *outcome = &call->outcome;
    const ResultEvent event = {call->purpose->kind, (int)outcome->decision, (int)outcome->reason,
                               outcome->scored ? &outcome->score.score : NULL,
                               clock_steady_us() - call->batch_us};
    metrics_count_result(&stream->service->metrics, &event);
    log_write(stream->service->log, LEVEL_DEBUG, "%s by %s: %s after %.1f s of speech",
              call->purpose->action, stream->caller.credential.name, outcome_reason(outcome).text,
              outcome->speech_seconds);
}

static void note_conclusion(Stream *stream)
{
    call_stream_count_result((CallStream *)stream);
    stream->on_abandon = NULL;
}

/* A hit has a row of its own for its score. A filter on the reason finds one row for each hit. */
static bool audit_hit(const CallStream *call, Db *db, Error *error)
{
    AuditEntry entry = watchlist_hit_row(call->outcome.watchlist, call->speaker.text);
    entry.reference = call->reference;
    entry.audio_seconds = call->outcome.audio_seconds;
    entry.reason = call->outcome.reason == BECAUSE(WATCHLIST) ? NULL : entry.reason;
    return stream_audit(&call->stream, db, entry, error);
}

bool call_stream_conclude(Stream *stream, Db *db, Error *error)
{
    CallStream *call = (CallStream *)stream;
    const ModelSession *primary = call->analysis.primary;
    Outcome *outcome = &call->outcome;
    if (primary && !outcome->model)
        outcome->model = model_hash(primary->model->model);
    outcome->audio_seconds = (double)call->analysis.samples / AUDIO_RATE_HZ;
    outcome->impostors = call->analysis.impostors;
    if (call->tap && outcome->reason == BECAUSE(WRONG_FORMAT))
        outcome->note = "Asterisk's Dial(AudioSocket/...) sends G.711 labelled as linear unless "
                        "it is given /c(slin)";
    AuditEntry entry = {.action = call->purpose->action,
                        .reference = call->reference,
                        .speaker = call->speaker.text};
    Timbre__V1__Result *result = outcome_message(outcome, &db->sql.arena, error);
    stream->on_commit = note_conclusion;
    return result && (!outcome->watchlist || audit_hit(call, db, error)) &&
           outcome_row(outcome, &db->sql.arena, &entry, error) &&
           stream_audit(stream, db, entry, error) &&
           stream_reply(stream, REPLY(RESULT, .result = result), error);
}

static double needed_seconds(const CallStream *call)
{
    const LeastSpeech least = model_least_speech(call->analysis.primary->model->model);
    const PurposeKind kind = call->purpose->kind;
    return kind == PURPOSE_ENROLL || kind == PURPOSE_WATCHLIST_ADD ? least.enroll_seconds
                                                                   : least.verify_seconds;
}

/* Reports each further second of speech, and works out how much audio to wait for. Speech grows no
 * faster than the audio, give or take one of the gate's blocks. */
static bool report_progress(CallStream *call, Error *error)
{
    const ModelSession *primary = call->analysis.primary;
    const double seconds = call_speech_seconds(primary->call);
    const double next_seconds = fmin(floor(seconds) + 1, call_next_look_seconds(primary->call));
    call->wanted_samples =
        (size_t)fmax((next_seconds - seconds) * AUDIO_RATE_HZ - GATE_BLOCK_SAMPLES,
                     (double)call_wanted_samples(primary->call));
    if ((int)seconds <= call->reported_seconds)
        return true;
    call->reported_seconds = (int)seconds;
    Timbre__V1__Progress progress = {MESSAGE(progress), .speech_seconds = seconds,
                                     .needed_seconds = needed_seconds(call)};
    return stream_emit(&call->stream, REPLY(PROGRESS, .progress = &progress), error);
}

static bool may_be_elsewhere(const CallStream *call)
{
    return call->takes_redirects && call->tap && tap_is_awaited(call->tap);
}

static bool look_elsewhere(Stream *stream, Db *db, Error *error)
{
    return redirect_send(stream, db, ((CallStream *)stream)->media_id.text, &(bool){0}, error);
}

static bool prepare(Stream *stream, Db *db, Error *error)
{
    CallStream *call = (CallStream *)stream;
    bool redirected = false;
    if (may_be_elsewhere(call) &&
        !redirect_send(stream, db, call->media_id.text, &redirected, error))
        return false;
    return redirected || (call->purpose->prepare(stream, db, error) &&
                          (stream->next.store || report_progress(call, error)));
}

/* Those at the front of the buffer that it has analysed. */
static size_t samples_left(const CallStream *call)
{
    return call->leaves_audio ? call->analysis.samples : 0;
}

/* Takes the batch up to the next look, if one falls in it. */
static bool analyse_batch(Stream *stream, Error *error)
{
    CallStream *call = (CallStream *)stream;
    Call *primary = call->analysis.primary->call;
    int16_t samples[BATCH_SAMPLES], far[BATCH_SAMPLES];
    const bool has_far =
        audio_buffer_peek(call->audio, samples_left(call), samples, far, call->batch_samples);
    const size_t used =
        analysis_push(&call->analysis, samples, has_far ? far : NULL, call->batch_samples);
    if (!call->leaves_audio)
        audio_buffer_drop(call->audio, used);
    explicit_bzero(samples, call->batch_samples * sizeof *samples);
    explicit_bzero(far, has_far ? call->batch_samples * sizeof *far : 0);
    const bool look_due = call_look_due(primary);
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
    int64_t due_ms = call->tap && tap_is_awaited(call->tap)
                         ? call->opened_ms + config->audiosocket.wait_ms
                         : call->heard_us / 1000 + config->limits.call_idle_ms;
    if (may_be_elsewhere(call))
        due_ms = MIN(due_ms, call->heard_us / 1000 + REDIRECT_POLL_MS);
    if (call->deadline_ms && !has_ended(call))
        due_ms = MIN(due_ms, call->deadline_ms);
    stream_set_expiry(&call->stream, MIN(due_ms, call->opened_ms + config->limits.call_ms));
}

/* A media source watches for silence itself, and a call that stays open may be on hold. */
static void expire(Stream *stream)
{
    CallStream *call = (CallStream *)stream;
    const Config *config = stream->service->config;
    const AudioStatus audio = audio_buffer_status(call->audio);
    if (stream->expires_ms == call->opened_ms + config->limits.call_ms)
        stream_fail(stream, CODE(TIMEOUT), "the call has been open for %g s (limits.call_length)",
                    (double)config->limits.call_ms / 1000);
    else if (stream->expires_ms == call->deadline_ms) {
        call_stream_end(call);
        wakeup_post(&stream->wakeup);
    } else if (may_be_elsewhere(call) &&
               stream->expires_ms < call->opened_ms + config->audiosocket.wait_ms) {
        note_input(call);
        if (call->purpose)
            stream_run(stream, (Step){LANE_URGENT, .store = look_elsewhere}, WEIGHT_NONE);
    } else if (call->tap && tap_is_awaited(call->tap))
        stream_fail(stream, CODE(NOT_FOUND),
                    "no call with that id reached this daemon within %g s (audiosocket.wait)",
                    (double)config->audiosocket.wait_ms / 1000);
    else if (clock_steady_ms() < call->heard_us / 1000 + config->limits.call_idle_ms ||
             ((call->tap || (call->purpose && call->purpose->poll)) && !audio.ended &&
              !audio.fault))
        note_input(call);
    else
        stream_fail(stream, CODE(TIMEOUT),
                    "the call has been silent for %g s (limits.call_idle_time)",
                    (double)config->limits.call_idle_ms / 1000);
}

void call_stream_end(CallStream *call)
{
    audio_buffer_keep_all(call->audio);
    const AudioStatus audio = audio_buffer_status(call->audio);
    call->end_position = MIN(call->end_position, audio.first + audio.count);
    note_input(call);
}

static void start_batch(CallStream *call, size_t available, bool pauses)
{
    call->batch_samples = MIN(available, BATCH_SAMPLES);
    call->last_batch = has_ended(call) && !pauses && available <= BATCH_SAMPLES;
    call->batch_us = call->tap ? clock_steady_us() : call->heard_us;
    const bool urgent = call->last_batch ? call->purpose->kind == PURPOSE_VERIFY ||
                                               call->purpose->kind == PURPOSE_LISTEN
                                         : call->batch_samples <= LIVE_SAMPLES;
    stream_run(&call->stream, (Step){urgent ? LANE_URGENT : LANE_BULK, .compute = analyse_batch},
               urgent ? WEIGHT_NONE : WEIGHT_BULK);
}

static void take_next_step(CallStream *call, AudioStatus audio, uint64_t pause_position)
{
    Stream *stream = &call->stream;
    const CallAnalysis *analysis = &call->analysis;
    const uint64_t stop = MIN(audio.first + audio.count, call->end_position);
    const bool pauses = pause_position != UINT64_MAX;
    const size_t available =
        MAX(MIN(stop, pause_position), audio.first) - audio.first - samples_left(call);
    if (audio.fault)
        stream_fail(stream, audio.code, "the call's audio broke off: %s", audio.fault);
    else if (audio.wrong_format && call->purpose->poll)
        stream_fail(stream, CODE(INVALID),
                    "the bytes are not audio in the declared encoding and rate");
    else if (audio.wrong_format)
        stream_run(stream, (Step){LANE_WRITE, .store = refuse_format}, WEIGHT_REQUEST);
    else if (analysis->window_end && analysis->samples == analysis->window_end)
        stream_run(stream, (Step){LANE_BULK, .store = call->purpose->review}, WEIGHT_BULK);
    else if (pauses && !available && call->wanted_samples)
        stream_run(stream, (Step){LANE_URGENT, .store = call->purpose->pause}, WEIGHT_REQUEST);
    else if (available >= call->wanted_samples || pauses || has_ended(call))
        start_batch(call, available, pauses);
    else if (call->tap)
        audio_buffer_await(call->audio, samples_left(call) + call->wanted_samples, &stream->wakeup);
}

static void advance(CallStream *call)
{
    const int64_t limit_ms = call->stream.service->config->limits.call_ms;
    const uint64_t pause_position =
        is_waiting(call) && call->purpose->poll ? call->purpose->poll(call) : UINT64_MAX;
    const AudioStatus audio = audio_buffer_status(call->audio);
    if (audio.first + audio.count > (uint64_t)limit_ms * AUDIO_RATE_HZ / 1000)
        stream_fail(&call->stream, CODE(TOO_LARGE),
                    "the call has more than %g s of audio (limits.call_length)",
                    (double)limit_ms / 1000);
    if (!is_waiting(call))
        return;
    if (audio.ended && !has_ended(call))
        call_stream_end(call);
    take_next_step(call, audio, pause_position);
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
    if (call->deadline_ms)
        note_input(call);
    advance(call);
}

static void detach(Stream *stream)
{
    CallStream *call = (CallStream *)stream;
    if (call->on_release)
        call->on_release(call);
    if (call->tap)
        tap_detach(call->tap);
    else
        audio_buffer_free(call->audio);
}

static void release(Stream *stream)
{
    CallStream *call = (CallStream *)stream;
    analysis_clear(&call->analysis);
    if (call->state && call->purpose->clear)
        call->purpose->clear(call->state);
    shares_give_back(&stream->service->calls, &stream->caller.credential);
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

/* A call that is being listened to has no place for another reader, but may be followed. */
static void attach(CallStream *call)
{
    Stream *stream = &call->stream;
    const Service *service = stream->service;
    Error error;
    if ((call->tap = tap_attach(service->switchboard, stream->caller.credential.realm,
                                call->media_id.text, &error))) {
        audio_buffer_free(call->audio);
        call->audio = tap_audio(call->tap);
        return;
    }
    OpenCall *open =
        open_call_find(&stream->service->open_calls, stream->caller.realm, call->media_id.text);
    call->occupied = open != NULL;
    open_call_release(open);
    if (!call->occupied)
        stream_fail(stream, CODE(CONFLICT), "%s", error.message);
}

static bool read_media_id(CallStream *call, const Timbre__V1__Open *open, Error *error)
{
    Stream *stream = &call->stream;
    if (!stream->service->switchboard)
        return stream_refuse(
            stream, UNSUPPORTED, error,
            "the daemon takes no calls from a PBX; set audiosocket.listen or http.listen");
    if (open->source_case == PB(OPEN__SOURCE_CALL_ID)) {
        call->takes_redirects = store_dialect(stream->service->store)->shared;
        snprintf(call->media_id.text, sizeof call->media_id.text, "%s", open->call_id);
        return stream_check_name(stream, "the call's id", open->call_id, true, error);
    }
    if (open->call_uuid.len != WIRE_UUID_BYTES)
        return stream_refuse(stream, INVALID, error, "a call's UUID has %d bytes", WIRE_UUID_BYTES);
    call->media_id = call_id_of_uuid(open->call_uuid.data);
    return true;
}

static CallStream *admit(Client *client, uint64_t id)
{
    Service *service = client->shard->service;
    const Credential *credential = &client->caller.credential;
    const int64_t most = service->config->limits.calls, ceiling = client->shard->admission.ceiling;
    const bool behind = ceiling && ceiling < most;
    const ShareResult share = shares_take(&service->calls, credential, behind ? ceiling : most,
                                          client->caller.policy.calls);
    if (share != SHARE_TAKEN) {
        client_send_failure(client, id, CODE(BUSY),
                            share == SHARE_TENANT_FULL ? "the tenant has its most open calls"
                            : behind ? "the daemon is behind with its calls (limits.lag)"
                                     : "the daemon has its most open calls (limits.calls)");
        return NULL;
    }
    CallStream *call = (CallStream *)stream_open(client, id, sizeof *call);
    if (!call)
        shares_give_back(&service->calls, credential);
    return call;
}

void call_stream_open(Client *client, uint64_t id, const Timbre__V1__Open *open)
{
    CallStream *call = admit(client, id);
    if (!call)
        return;
    call->stream.resume = resume;
    call->stream.expire = expire;
    call->stream.detach = detach;
    call->stream.release = release;
    call->opened_ms = clock_steady_ms();
    call->end_position = UINT64_MAX;
    call->reported_seconds = -1;
    call->recordings = 1;
    Error error;
    if (!(call->audio = audio_buffer_new(&error)))
        stream_fail(&call->stream, CODE(BUSY), "%s", error.message);
    else if (open->source_case == PB(OPEN__SOURCE_FORMAT) || !open->source_case)
        start_recording(call, open->source_case ? open->format : NULL);
    else if (read_media_id(call, open, &error))
        attach(call);
    else
        stream_fail(&call->stream, call->stream.code, "%s", error.message);
    note_input(call);
}

void call_stream_start(CallStream *call, const Purpose *purpose)
{
    Error error;
    if (call->occupied) {
        stream_fail(&call->stream, CODE(CONFLICT), "another stream is listening to that call");
        return;
    }
    call->purpose = purpose;
    call->analysis = (CallAnalysis){call->stream.service, .realm = call->stream.caller.realm};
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
    if (!call->purpose || call->purpose->kind == PURPOSE_VERIFY ||
        call->purpose->kind == PURPOSE_LISTEN) {
        stream_fail(&call->stream, CODE(OUT_OF_ORDER),
                    "a next recording must follow a purpose other than verify or listen");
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
    call->end_received = true;
    if (!call->tap)
        audio_buffer_end(call->audio);
    call_stream_end(call);
    advance(call);
}

bool call_stream_receive(CallStream *call, Request *request)
{
    if (request->body_case == REQUEST(CANCEL))
        cancel(call);
    else if (*call->media_id.text && request->body_case != REQUEST(END))
        stream_fail(&call->stream, CODE(OUT_OF_ORDER),
                    "the call's audio comes from its media source");
    else if (!call->tap && call->end_received)
        stream_fail(&call->stream, CODE(OUT_OF_ORDER), "the call's audio has already ended");
    else if (request->body_case == REQUEST(AUDIO))
        return receive_audio(call, &request->audio);
    else if (request->body_case == REQUEST(NEXT_RECORDING))
        return receive_next_recording(call, request->next_recording);
    else
        receive_end(call);
    return true;
}
