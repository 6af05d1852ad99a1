#include "server/calls/call_pump.h"

#include "common/base/clock.h"
#include "common/base/memory.h"
#include "server/calls/call_steps.h"
#include "server/calls/redirect.h"

static bool has_ended(const CallStream *call)
{
    return call->end_position != UINT64_MAX;
}

bool pump_is_waiting(const CallStream *call)
{
    return call->purpose && call->stream.client && !call->stream.busy;
}

void pump_note_input(CallStream *call)
{
    const Config *config = call->stream.service->config;
    call->heard_us = clock_steady_us();
    call->stream.awaits_input = !has_ended(call) || !call->purpose;
    int64_t due_ms = call->tap && tap_is_awaited(call->tap)
                         ? call->opened_ms + config->audiosocket.wait_ms
                         : call->heard_us / 1000 + config->limits.call_idle_ms;
    if (call_may_be_elsewhere(call))
        due_ms = MIN(due_ms, call->heard_us / 1000 + REDIRECT_POLL_MS);
    if (call->deadline_ms && !has_ended(call))
        due_ms = MIN(due_ms, call->deadline_ms);
    stream_set_expiry(&call->stream, MIN(due_ms, call->opened_ms + config->limits.call_ms));
}

/* A media source watches for silence itself, and a call that stays open may be on hold. */
void pump_expire(Stream *stream)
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
    } else if (call_may_be_elsewhere(call) &&
               stream->expires_ms < call->opened_ms + config->audiosocket.wait_ms) {
        pump_note_input(call);
        if (call->purpose)
            stream_run(stream, (Step){LANE_URGENT, .store = step_look_elsewhere}, WEIGHT_NONE);
    } else if (call->tap && tap_is_awaited(call->tap))
        stream_fail(stream, CODE(NOT_FOUND),
                    "no call with that id reached this daemon within %g s (audiosocket.wait)",
                    (double)config->audiosocket.wait_ms / 1000);
    else if (clock_steady_ms() < call->heard_us / 1000 + config->limits.call_idle_ms ||
             ((call->tap || (call->purpose && call->purpose->poll)) && !audio.ended &&
              !audio.fault))
        pump_note_input(call);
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
    pump_note_input(call);
}

/* Audio that may bring a decision goes first, and recordings last. */
static Lane lane_of_batch(const CallStream *call, bool pauses)
{
    const PurposeKind kind = call->purpose->kind;
    if (call->last_batch ? kind != PURPOSE_VERIFY && kind != PURPOSE_LISTEN
                         : call->batch_samples > LIVE_BATCH_SAMPLES)
        return LANE_BULK;
    const bool may_look = call->last_batch || call->batch_samples >= call->look_samples;
    const bool awaited = kind == PURPOSE_VERIFY || call->claim_open;
    return pauses || (may_look && awaited) ? LANE_URGENT : LANE_LIVE;
}

static void start_batch(CallStream *call, size_t available, bool pauses)
{
    call->batch_samples = MIN(available, BATCH_SAMPLES);
    call->last_batch = has_ended(call) && !pauses && available <= BATCH_SAMPLES;
    call->batch_us = call->tap ? clock_steady_us() : call->heard_us;
    const Lane lane = lane_of_batch(call, pauses);
    stream_run(&call->stream, (Step){lane, .compute = step_analyse_batch},
               lane == LANE_BULK ? WEIGHT_BULK : WEIGHT_NONE);
}

static void take_next_step(CallStream *call, AudioStatus audio, uint64_t pause_position)
{
    Stream *stream = &call->stream;
    const CallAnalysis *analysis = &call->analysis;
    const uint64_t stop = MIN(audio.first + audio.count, call->end_position);
    const bool pauses = pause_position != UINT64_MAX;
    const size_t available =
        MAX(MIN(stop, pause_position), audio.first) - audio.first - call_samples_left(call);
    if (audio.fault)
        stream_fail(stream, audio.code, "the call's audio broke off: %s", audio.fault);
    else if (audio.wrong_format && call->purpose->poll)
        stream_fail(stream, CODE(INVALID),
                    "the bytes are not audio in the declared encoding and rate");
    else if (audio.wrong_format)
        stream_run(stream, (Step){LANE_WRITE, .store = step_refuse_format}, WEIGHT_REQUEST);
    else if (analysis->window_end && analysis->samples == analysis->window_end)
        stream_run(stream, (Step){LANE_BULK, .store = call->purpose->review}, WEIGHT_BULK);
    else if (pauses && !available && call->wanted_samples)
        stream_run(stream, (Step){LANE_URGENT, .store = call->purpose->pause}, WEIGHT_REQUEST);
    else if (available >= call->wanted_samples || pauses || has_ended(call))
        start_batch(call, available, pauses);
    else if (call->tap)
        audio_buffer_await(call->audio, call_samples_left(call) + call->wanted_samples,
                           &stream->wakeup);
}

void pump_advance(CallStream *call)
{
    const int64_t limit_ms = call->stream.service->config->limits.call_ms;
    const uint64_t pause_position =
        pump_is_waiting(call) && call->purpose->poll ? call->purpose->poll(call) : UINT64_MAX;
    const AudioStatus audio = audio_buffer_status(call->audio);
    if (audio.first + audio.count > (uint64_t)limit_ms * AUDIO_RATE_HZ / 1000)
        stream_fail(&call->stream, CODE(TOO_LARGE),
                    "the call has more than %g s of audio (limits.call_length)",
                    (double)limit_ms / 1000);
    if (!pump_is_waiting(call))
        return;
    if (audio.ended && !has_ended(call))
        call_stream_end(call);
    take_next_step(call, audio, pause_position);
}

void pump_cancel(CallStream *call)
{
    call->cancelled = true;
    if (!call->stream.busy)
        stream_fail(&call->stream, CODE(CANCELLED), "the call was cancelled");
}

void pump_resume(Stream *stream)
{
    CallStream *call = (CallStream *)stream;
    if (call->cancelled)
        pump_cancel(call);
    if (call->deadline_ms)
        pump_note_input(call);
    pump_advance(call);
}
