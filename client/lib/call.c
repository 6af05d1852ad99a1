#include "client/lib/call.h"

#include <string.h>
#include <uuid/uuid.h>

#include "client/lib/failure.h"
#include "client/lib/outcome.h"
#include "client/lib/route.h"
#include "common/base/memory.h"

enum {
    DEFAULT_RATE_HZ = 8000,
    AUDIO_MESSAGE_BYTES = 32768,
    BACKLOG_LIMIT_BYTES = 64 << 20
};

static TimbreCall *create(TimbreClient *client, ReplyKind expected, TimbreError *failure)
{
    Error error;
    TimbreCall *call = memory_new(1, sizeof *call, &error);
    if (!call) {
        failure_set(failure, TIMBRE_ERROR_SYSTEM, error.message);
        return NULL;
    }
    /* A blocking program has not looked at an idle connection, which may have been closed. */
    if (client->current && TAILQ_EMPTY(&client->calls))
        timbre_process(client);
    call->client = client;
    STAILQ_INIT(&call->events);
    call->stream = ++client->last_stream;
    call->expected = expected;
    call->resendable = client->settings->resend;
    call->tries_left = client->settings->server_count - 1;
    TAILQ_INSERT_TAIL(&client->calls, call, link);
    route_start(call);
    return call;
}

void call_write(TimbreCall *call, Request *request)
{
    if (timbre_call_finished(call))
        return;
    Error error;
    request->stream = call->stream;
    if (frame_append(&call->frames, request, &error)) {
        route_deliver(call);
    } else {
        failure_set(&call->error, TIMBRE_ERROR_SYSTEM, error.message);
        route_fail(call, &call->error);
    }
}

static bool only_reads(const Request *request)
{
    static const Timbre__V1__ClientMessage__BodyCase KINDS[] = {
        PB(CLIENT_MESSAGE__BODY_PING),         PB(CLIENT_MESSAGE__BODY_STATUS),
        PB(CLIENT_MESSAGE__BODY_SHOW),         PB(CLIENT_MESSAGE__BODY_LIST),
        PB(CLIENT_MESSAGE__BODY_AUDIT),        PB(CLIENT_MESSAGE__BODY_CREDENTIAL_LIST),
        PB(CLIENT_MESSAGE__BODY_KEY_LIST),     PB(CLIENT_MESSAGE__BODY_WATCHLIST_LIST),
        PB(CLIENT_MESSAGE__BODY_IDENTIFY),     PB(CLIENT_MESSAGE__BODY_CALL_STATE),
        PB(CLIENT_MESSAGE__BODY_FLAGGED_LIST), PB(CLIENT_MESSAGE__BODY_STAFF_LIST),
        PB(CLIENT_MESSAGE__BODY_WHOAMI),       PB(CLIENT_MESSAGE__BODY_REPORT),
        PB(CLIENT_MESSAGE__BODY_TENANT_LIST),
    };
    for (size_t i = 0; i < COUNT_OF(KINDS); i++)
        if (request->body_case == KINDS[i])
            return true;
    return false;
}

TimbreCall *call_request(TimbreClient *client, Request *request, ReplyKind expected,
                         TimbreError *error)
{
    TimbreCall *call = create(client, expected, error);
    if (call) {
        call->claimed = call->ended = true;
        call->repeatable = only_reads(request);
        call_write(call, request);
    }
    return call;
}

TimbreCall *timbre_open(TimbreClient *client, const TimbreAudio *audio, TimbreError *error)
{
    if (!CHECK_RESERVED(audio, error))
        return NULL;
    uuid_t uuid;
    const char *name = audio->call_uuid ? audio->call_uuid : audio->call_id;
    const bool is_uuid = name && uuid_parse(name, uuid) == 0;
    if (audio->call_uuid && !is_uuid) {
        failure_set(error, TIMBRE_ERROR_INVALID,
                    "a call's UUID is 32 hexadecimal digits, grouped 8-4-4-4-12 by dashes");
        return NULL;
    }
    TimbreCall *call = create(client, REPLY(RESULT), error);
    if (!call)
        return NULL;
    call->format = *MESSAGE(
        Format, format, .encoding = (Timbre__V1__Encoding)MAX(audio->encoding, TIMBRE_S16LE),
        .rate_hz = audio->rate_hz ? audio->rate_hz : DEFAULT_RATE_HZ, .far_leg = audio->far_leg);
    Timbre__V1__Open *open =
        MESSAGE(Open, open, .source_case = PB(OPEN__SOURCE_FORMAT), .format = &call->format);
    char lower[UUID_STR_LEN];
    if (is_uuid) {
        uuid_unparse_lower(uuid, lower);
        name = lower;
    }
    if (audio->call_uuid) {
        open->source_case = PB(OPEN__SOURCE_CALL_UUID);
        open->call_uuid = (ProtobufCBinaryData){sizeof uuid, uuid};
    } else if (name) {
        open->source_case = PB(OPEN__SOURCE_CALL_ID);
        open->call_id = (char *)name;
    }
    call->from_media_source = name != NULL;
    call->resendable &= !name; /* its audio is on one daemon */
    call_write(call, REQUEST(OPEN, .open = open));
    return call;
}

bool call_claim(TimbreCall *call, Request *purpose, TimbreError *error)
{
    if (call->claimed)
        return failure_set(error, TIMBRE_ERROR_OUT_OF_ORDER, "the call already has a purpose");
    call->claimed = true;
    if (purpose->body_case == PB(CLIENT_MESSAGE__BODY_LISTEN))
        call->expected = REPLY(EVENT);
    /* A verification's reference gets it the recorded answer. */
    call->repeatable = only_reads(purpose) || purpose->body_case == PB(CLIENT_MESSAGE__BODY_VERIFY);
    call_write(call, purpose);
    return true;
}

static void cancel(TimbreCall *call)
{
    if (call->delivered)
        call_write(call, REQUEST(CANCEL, .cancel = EMPTY));
}

size_t timbre_call_backlog_bytes(const TimbreCall *call)
{
    return buffer_size(call->delivered ? &call->connection->output : &call->frames);
}

bool timbre_call_send(TimbreCall *call, const void *bytes, size_t size)
{
    for (size_t done = 0; done < size && !call->ended && call->connection;) {
        if (timbre_call_backlog_bytes(call) > BACKLOG_LIMIT_BYTES) {
            cancel(call);
            failure_set(&call->error, TIMBRE_ERROR_TOO_LARGE,
                        "more than 64 MiB of audio is waiting to be sent");
            route_fail(call, &call->error);
        }
        const ProtobufCBinaryData audio = {MIN(size - done, AUDIO_MESSAGE_BYTES),
                                           (uint8_t *)bytes + done};
        call_write(call, REQUEST(AUDIO, .audio = audio));
        done += audio.len;
    }
    return !call->ended && !timbre_call_finished(call);
}

void timbre_call_next_recording(TimbreCall *call)
{
    if (!call->ended)
        call_write(call, REQUEST(NEXT_RECORDING, .next_recording = &call->format));
}

void timbre_call_end(TimbreCall *call)
{
    if (call->ended)
        return;
    call->ended = true;
    call_write(call, REQUEST(END, .end = EMPTY));
}

void timbre_call_free(TimbreCall *call)
{
    if (!call)
        return;
    cancel(call);
    route_detach(call);
    if (call->updated)
        TAILQ_REMOVE(&call->client->updates, call, update_link);
    TAILQ_REMOVE(&call->client->calls, call, link);
    buffer_release(&call->frames);
    outcome_clear(call);
    free(call);
}

void timbre_call_set_context(TimbreCall *call, void *context)
{
    call->context = context;
}

void *timbre_call_context(const TimbreCall *call)
{
    return call->context;
}
