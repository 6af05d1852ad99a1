/* The public operations, as messages. */
#include <string.h>
#include <sys/param.h>
#include <uuid/uuid.h>

#include "client/lib/call.h"
#include "client/lib/failure.h"

static bool check_name(const char *what, const char *name, TimbreError *failure)
{
    const size_t length = name ? strlen(name) : 0;
    if (length && length <= WIRE_MAX_NAME_BYTES && wire_text_span(name) == length)
        return true;
    Error error;
    error_format(&error, "%s must be 1 to %d bytes of UTF-8 without control characters", what,
                 WIRE_MAX_NAME_BYTES);
    return failure_set(failure, TIMBRE_ERROR_INVALID, error.message);
}

static bool set_reference(TimbreCall *call, const char *reference, TimbreError *error)
{
    if (reference && !check_name("a reference", reference, error))
        return false;
    if (call->claimed)
        return true;
    if (reference) {
        memcpy(call->reference, reference, strlen(reference) + 1);
    } else {
        uuid_t uuid;
        uuid_generate_random(uuid);
        uuid_unparse_lower(uuid, call->reference);
    }
    return true;
}

bool timbre_call_verify(TimbreCall *call, const TimbreVerify *verify, TimbreError *error)
{
    Timbre__V1__Verify *message =
        MESSAGE(Verify, verify, .id = (char *)verify->id, .reference = call->reference,
                .decide_at_end = verify->decide_at_end, .migrate = verify->migrate,
                .false_accept_rate = verify->false_accept_rate);
    if (verify->false_accept_rate != 0)
        message->policy_case = PB(VERIFY__POLICY_FALSE_ACCEPT_RATE);
    return CHECK_RESERVED(verify, error) && check_name("an id", verify->id, error) &&
           set_reference(call, verify->reference, error) &&
           call_claim(call, REQUEST(VERIFY, .verify = message), error);
}

bool timbre_call_enroll(TimbreCall *call, const TimbreEnroll *enroll, TimbreError *error)
{
    Timbre__V1__Enroll *message =
        MESSAGE(Enroll, enroll, .id = (char *)enroll->id, .reference = call->reference,
                .mode = (Timbre__V1__EnrollMode)enroll->mode, .consent = (char *)enroll->consent,
                .sex = (Timbre__V1__Sex)enroll->sex, .allow_staff = enroll->allow_staff,
                .unless_erased = enroll->unless_erased);
    return CHECK_RESERVED(enroll, error) && check_name("an id", enroll->id, error) &&
           set_reference(call, enroll->reference, error) &&
           call_claim(call, REQUEST(ENROLL, .enroll = message), error);
}

TimbreCall *timbre_verify(TimbreClient *client, const TimbreVerify *verify, TimbreError *error)
{
    TimbreCall *call = timbre_open(client, &verify->audio, error);
    if (call && timbre_call_verify(call, verify, error))
        return call;
    timbre_call_free(call);
    return NULL;
}

TimbreCall *timbre_enroll(TimbreClient *client, const TimbreEnroll *enroll, TimbreError *error)
{
    TimbreCall *call = timbre_open(client, &enroll->audio, error);
    if (call && timbre_call_enroll(call, enroll, error))
        return call;
    timbre_call_free(call);
    return NULL;
}

TimbreCall *timbre_show(TimbreClient *client, const char *id, TimbreError *error)
{
    if (!check_name("an id", id, error))
        return NULL;
    return call_request(client, REQUEST(SHOW, .show = NAME(id)), REPLY(SPEAKER), error);
}

TimbreCall *timbre_delete(TimbreClient *client, const char *id, TimbreError *error)
{
    if (!check_name("an id", id, error))
        return NULL;
    return call_request(client, REQUEST(ERASE, .erase = NAME(id)), REPLY(DONE), error);
}

TimbreCall *timbre_opt_out(TimbreClient *client, const char *id, TimbreError *error)
{
    if (!check_name("an id", id, error))
        return NULL;
    return call_request(client, REQUEST(OPT_OUT, .opt_out = NAME(id)), REPLY(DONE), error);
}

bool timbre_call_listen(TimbreCall *call, const TimbreListen *listen, TimbreError *error)
{
    Timbre__V1__Listen *message =
        MESSAGE(Listen, listen, .reference = call->reference, .after = listen->after);
    const bool named_by_source = call->from_media_source && !listen->reference;
    return CHECK_RESERVED(listen, error) &&
           (named_by_source || set_reference(call, listen->reference, error)) &&
           call_claim(call, REQUEST(LISTEN, .listen = message), error);
}

TimbreCall *timbre_listen(TimbreClient *client, const TimbreListen *listen, TimbreError *error)
{
    TimbreCall *call = timbre_open(client, &listen->audio, error);
    if (call && timbre_call_listen(call, listen, error))
        return call;
    timbre_call_free(call);
    return NULL;
}

static bool fill_claim(Timbre__V1__Claim *message, const TimbreClaim *claim, TimbreError *error)
{
    message->ids = (char **)claim->ids;
    message->n_ids = claim->id_count;
    message->false_accept_rate = claim->false_accept_rate;
    if (claim->false_accept_rate != 0)
        message->policy_case = PB(CLAIM__POLICY_FALSE_ACCEPT_RATE);
    for (size_t i = 0; i < MAX(claim->id_count, 1); i++)
        if (!check_name("an id", claim->id_count ? claim->ids[i] : NULL, error))
            return false;
    return CHECK_RESERVED(claim, error);
}

bool timbre_call_claim(TimbreCall *call, const TimbreClaim *claim, TimbreError *error)
{
    Timbre__V1__Claim message = PB(CLAIM__INIT);
    if (call->expected != REPLY(EVENT) || call->ended || timbre_call_finished(call))
        return failure_set(error, TIMBRE_ERROR_OUT_OF_ORDER, "the call is not being listened to");
    if (!fill_claim(&message, claim, error))
        return false;
    call_write(call, REQUEST(CLAIM, .claim = &message));
    return true;
}

TimbreCall *timbre_claim(TimbreClient *client, const char *name, const TimbreClaim *claim,
                         TimbreError *error)
{
    Timbre__V1__Claim *message = MESSAGE(Claim, claim, .call = (char *)name);
    if (!check_name("a call's name", name, error) || !fill_claim(message, claim, error))
        return NULL;
    return call_request(client, REQUEST(CLAIM, .claim = message), REPLY(DONE), error);
}

TimbreCall *timbre_events(TimbreClient *client, const char *name, TimbreError *error)
{
    if (!check_name("a call's name", name, error))
        return NULL;
    return call_request(client, REQUEST(CALL_STATE, .call_state = NAME(name)), REPLY(CALL_STATE),
                        error);
}

static Request *unpack(const void *message, size_t size, TimbreError *failure)
{
    Request *request = timbre__v1__client_message__unpack(NULL, size, message);
    if (!request)
        failure_set(failure, TIMBRE_ERROR_MALFORMED, "the bytes are not a ClientMessage");
    return request;
}

TimbreCall *timbre_request(TimbreClient *client, const void *message, size_t size,
                           TimbreError *error)
{
    Request *request = unpack(message, size, error);
    TimbreCall *call = request ? call_request(client, request, ANY_REPLY, error) : NULL;
    timbre__v1__client_message__free_unpacked(request, NULL);
    return call;
}

bool timbre_call_request(TimbreCall *call, const void *message, size_t size, TimbreError *error)
{
    Request *request = unpack(message, size, error);
    const bool claimed = request && call_claim(call, request, error);
    timbre__v1__client_message__free_unpacked(request, NULL);
    return claimed;
}
