#include "server/calls/call_stream.h"

#include "common/base/clock.h"
#include "common/base/memory.h"
#include "server/calls/open_call.h"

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
    if ((call->tap = tap_attach(service->switchboard, stream->caller.credential.tenant,
                                call->media_id.text, &error))) {
        audio_buffer_free(call->audio);
        call->audio = tap_audio(call->tap);
        return;
    }
    OpenCall *open =
        open_call_find(&stream->service->open_calls, stream->caller.tenant, call->media_id.text);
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
    /* It takes the call's one place for a reader before its purpose can be checked. */
    if (!(stream->caller.credential.rights & (RIGHT_VERIFY | RIGHT_ENROLL | RIGHTS_FOR_FRAUD)))
        return stream_refuse(stream, FORBIDDEN, error,
                             "the credential \"%s\" has no right that uses a call's audio",
                             stream->caller.credential.name);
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
    call->stream.resume = pump_resume;
    call->stream.expire = pump_expire;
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
    pump_note_input(call);
}

void call_stream_start(CallStream *call, const Purpose *purpose)
{
    Error error;
    if (call->occupied) {
        stream_fail(&call->stream, CODE(CONFLICT), "another stream is listening to that call");
        return;
    }
    call->purpose = purpose;
    call->analysis = (CallAnalysis){call->stream.service, .tenant = call->stream.caller.tenant};
    call->state = arena_take(&call->stream.arena, 1, purpose->state_bytes, &error);
    if (!call->state) {
        stream_fail(&call->stream, CODE(BUSY), "%s", error.message);
        return;
    }
    pump_note_input(call);
    call->batch_us = call->heard_us;
    audio_buffer_keep_all(call->audio);
    stream_run(&call->stream,
               (Step){LANE_URGENT, .store = step_prepare, .read_ahead = purpose->prepare_ahead},
               WEIGHT_REQUEST);
}

Footprint call_stream_footprint(const CallStream *call)
{
    const Stream *stream = &call->stream;
    const AudioPlaces audio = audio_buffer_places(call->audio);
    return (Footprint){{stream->client, &stream->client->closed, stream->client + 1, stream,
                        &stream->client, &stream->release, &call->purpose, &call->media_id,
                        &call->heard_us, &call->wanted_samples, audio.head, audio.middle,
                        audio.tail, audio.decoder, audio.room}};
}

static bool receive_audio(CallStream *call, ProtobufCBinaryData *audio)
{
    pump_note_input(call);
    const Span rest =
        audio_buffer_write_some(call->audio, (Span){audio->data, audio->len}, BATCH_SAMPLES);
    *audio = (ProtobufCBinaryData){rest.size, (uint8_t *)rest.bytes};
    pump_advance(call);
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
    pump_note_input(call);
    audio_buffer_flush(call->audio);
    if (pump_is_waiting(call))
        call->wanted_samples = 1;
    pump_advance(call);
    if (call->stream.busy)
        return false;
    if (call->stream.client && start_recording(call, format))
        stream_run(&call->stream, (Step){LANE_BULK, .compute = step_next_recording}, WEIGHT_BULK);
    return true;
}

static void receive_end(CallStream *call)
{
    call->end_received = true;
    if (!call->tap)
        audio_buffer_end(call->audio);
    call_stream_end(call);
    pump_advance(call);
}

bool call_stream_receive(CallStream *call, Request *request)
{
    if (request->body_case == REQUEST(CANCEL))
        pump_cancel(call);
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
