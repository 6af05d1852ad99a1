#include "server/media/media_call.h"

#include "common/base/clock.h"
#include "common/base/memory.h"
#include "server/calls/redirect.h"

enum {
    POLL_MS = 5,
    MAX_FORMAT_CHANGES = 64 /* each costs a new resampler */
};

/* What a backend is told. */
static const Code CODES[PBX_CAUSE_COUNT] = {
    [PBX_CAUSE_ERROR] = CODE(CANCELLED), [PBX_CAUSE_MALFORMED] = CODE(MALFORMED),
    [PBX_CAUSE_TIMEOUT] = CODE(TIMEOUT), [PBX_CAUSE_DUPLICATE] = CODE(CONFLICT),
    [PBX_CAUSE_BUSY] = CODE(BUSY),
};

Media *media_new(const Config *config, Error *error)
{
    Media *media = memory_new(1, sizeof *media, error);
    if (media)
        pthread_mutex_init(&media->mutex, NULL);
    if (media && allow_list_parse(config->audiosocket.allow, &media->allowed, error) &&
        signing_key_read(&media->twilio_token, config->twilio.auth_token_file, false, error) &&
        signing_key_read(&media->genesys_secret, config->genesys.secret_file, true, error))
        return media;
    media_free(media);
    return NULL;
}

void media_free(Media *media)
{
    memory_wipe_free(media, sizeof *media);
}

PbxCause media_cause(Code code)
{
    for (PbxCause cause = PBX_CAUSE_ERROR; cause < PBX_CAUSE_COUNT; cause++)
        if (CODES[cause] == code)
            return cause;
    return code == CODE(TOO_LARGE) || code == CODE(INVALID) ? PBX_CAUSE_MALFORMED : PBX_CAUSE_ERROR;
}

static void report(Media *media, Service *service, const Address *peer, PbxCause cause,
                   const char *why)
{
    service->metrics.pbx_closed[cause]++;
    if (cause != PBX_CAUSE_HANG_UP && throttle_pass(&media->throttle))
        log_write(service->log, LEVEL_WARNING, "hung up on a call from %s: %s",
                  address_text(peer).text, why);
}

void media_refuse(Media *media, const Connection *connection, PbxCause cause, const char *why)
{
    report(media, connection->pool->service, &connection->peer, cause, why);
}

static void destroy(MediaCall *call)
{
    if (call->tap) {
        redirect_announce(call->shard, call->tenant, &call->id, false);
        tap_disconnect(call->tap);
    }
    if (call->expiry)
        event_free(call->expiry);
    call->shard->service->metrics.pbx_calls--;
    free(call);
}

static void expire(evutil_socket_t fd, short what, void *context)
{
    (void)fd;
    (void)what;
    MediaCall *call = context;
    pthread_mutex_lock(&call->media->mutex);
    LIST_REMOVE(call, link);
    pthread_mutex_unlock(&call->media->mutex);
    destroy(call);
}

void media_clear(Media *media, const Shard *shard)
{
    pthread_mutex_lock(&media->mutex);
    for (MediaCall *call = LIST_FIRST(&media->ended), *next; call; call = next) {
        next = LIST_NEXT(call, link);
        if (call->shard == shard) {
            LIST_REMOVE(call, link);
            destroy(call);
        }
    }
    pthread_mutex_unlock(&media->mutex);
}

MediaCall *media_call_new(Media *media, const Connection *connection, Error *error)
{
    Shard *shard = connection->pool->shard;
    MediaCall *call = memory_new(1, sizeof *call, error);
    if (call) {
        *call = (MediaCall){media, shard, connection->peer, .opened_ms = clock_steady_ms()};
        if (++shard->service->metrics.pbx_calls <= connection->config->audiosocket.calls)
            return call;
        error_format(error, "the daemon has its most live calls (audiosocket.calls)");
        destroy(call);
    }
    media_refuse(media, connection, PBX_CAUSE_BUSY, error->message);
    return NULL;
}

bool media_call_connect(MediaCall *call, CallId id, Error *error)
{
    call->id = id;
    if ((call->tap = tap_connect(call->shard->service->switchboard, call->tenant, id.text, error)))
        redirect_announce(call->shard, call->tenant, &id, true);
    return call->tap != NULL;
}

bool media_call_write(MediaCall *call, MediaFormat format, Span audio)
{
    AudioBuffer *buffer = tap_audio(call->tap);
    if (format.rate_hz != call->format.rate_hz) { /* nothing else changes within a call */
        if (call->format_changes++ > MAX_FORMAT_CHANGES ||
            !audio_buffer_set_legs(buffer, format.encoding, format.rate_hz, format.far_leg,
                                   &(Error){0}))
            return false;
        call->format = format;
    }
    audio_buffer_write(buffer, audio);
    return true;
}

bool media_call_is_ready(MediaCall *call)
{
    const bool full = call->tap && audio_buffer_is_full(tap_audio(call->tap));
    call->paused_ms = full ? clock_steady_ms() : 0;
    return !full;
}

/* Once audio has come, silence may be a hold, and may last as long as the call. */
Deadline media_call_deadline(const MediaCall *call)
{
    const Config *config = call->shard->service->config;
    const Deadline length = {call->opened_ms + config->limits.call_ms,
                             "it has been open too long (limits.call_length)"};
    const Deadline other = call->paused_ms ? (Deadline){call->paused_ms + POLL_MS, NULL}
                           : call->format.rate_hz
                               ? DEADLINE_NONE
                               : (Deadline){call->opened_ms + config->limits.call_idle_ms,
                                            "no audio came in time (limits.call_idle_time)"};
    return deadline_earlier(other, length);
}

void media_call_end(MediaCall **handle, PbxCause cause, const char *why)
{
    MediaCall *call = *handle;
    *handle = NULL;
    if (!call)
        return;
    Service *service = call->shard->service;
    AudioBuffer *buffer = call->tap ? tap_audio(call->tap) : NULL;
    const bool hung_up = cause == PBX_CAUSE_HANG_UP;
    if (buffer || !hung_up)
        report(call->media, service, &call->peer, cause, why);
    if (buffer && hung_up)
        audio_buffer_end(buffer);
    else if (buffer)
        audio_buffer_break(buffer, CODES[cause], why);
    if (buffer && !(hung_up && audio_buffer_is_spent(buffer)))
        call->expiry = evtimer_new(loop_base(call->shard->loop), expire, call);
    if (!call->expiry) {
        destroy(call);
        return;
    }
    pthread_mutex_lock(&call->media->mutex);
    LIST_INSERT_HEAD(&call->media->ended, call, link);
    pthread_mutex_unlock(&call->media->mutex);
    timer_set(call->expiry, clock_steady_ms() + service->config->audiosocket.wait_ms);
}
