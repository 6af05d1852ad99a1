#include "server/calls/open_call.h"

#include <pthread.h>
#include <search.h>
#include <string.h>

#include "common/base/clock.h"
#include "common/base/memory.h"
#include "server/streams/step.h"

struct OpenCall {
    SpeakerId key; /* the name within its tenant; first, so that it serves as the key of a search */
    bool named;
    CallSummary summary;
    atomic_int speech_seconds; /* the summary's, which changes without the lock */
    int64_t number;
    OpenCalls *calls;
    atomic_size_t users;
    Stream *listener; /* NULL once closed */
    AudioBuffer *audio;
    STAILQ_HEAD(, Claim) claims;
    size_t claim_count; /* ever made */
    _Atomic uint64_t claim_position;
    atomic_bool told_to_stop;
    LIST_HEAD(, Follower) followers;
    OpenCallStatus status;
};

static int compare(const void *a, const void *b)
{
    return strcmp(a, b);
}

OpenCall *open_call_find(OpenCalls *calls, TenantId tenant, const char *name)
{
    pthread_mutex_lock(&calls->mutex);
    OpenCall **node = tfind(speaker_id(tenant, name).text, &calls->tree, compare);
    OpenCall *call = node ? *node : NULL;
    if (call)
        call->users++;
    pthread_mutex_unlock(&calls->mutex);
    return call;
}

void open_call_release(OpenCall *call)
{
    if (!call || --call->users > 0)
        return;
    while (!STAILQ_EMPTY(&call->claims))
        open_call_take_claim(call);
    free(call);
}

const char *open_call_reference(const OpenCall *call)
{
    return call->summary.reference;
}

int64_t open_call_number(const OpenCall *call)
{
    return call->number;
}

OpenCall *open_call_new(Stream *listener, AudioBuffer *audio, const char *name,
                        const char *reference, Error *error)
{
    OpenCalls *calls = &listener->service->open_calls;
    int64_t number;
    OpenCall *call = crypto_unique(&number, error) ? memory_new(1, sizeof *call, error) : NULL;
    if (!call)
        return NULL;
    *call = (OpenCall){.key = speaker_id(listener->caller.tenant, name),
                       .named = *name,
                       .summary.started_ms = clock_calendar_ms(),
                       .number = number,
                       .calls = calls,
                       .users = 1,
                       .listener = listener,
                       .audio = audio,
                       .claim_position = UINT64_MAX};
    snprintf(call->summary.reference, sizeof call->summary.reference, "%s", reference);
    STAILQ_INIT(&call->claims);
    pthread_mutex_lock(&calls->mutex);
    OpenCall **node = call->named ? tsearch(call, &calls->tree, compare) : &call;
    const bool added = node && *node == call;
    pthread_mutex_unlock(&calls->mutex);
    if (added)
        return call;
    error_format(error, node ? "another open call has that name" : "out of memory");
    free(call);
    return NULL;
}

void open_call_close(OpenCall *call)
{
    pthread_mutex_lock(&call->calls->mutex);
    if (call->named)
        tdelete(call, &call->calls->tree, compare);
    call->listener = NULL;
    pthread_mutex_unlock(&call->calls->mutex);
    open_call_release(call);
}

uint64_t open_call_claim_position(const OpenCall *call)
{
    return call->claim_position;
}

Claim open_call_take_claim(OpenCall *call)
{
    pthread_mutex_lock(&call->calls->mutex);
    Claim *oldest = STAILQ_FIRST(&call->claims);
    STAILQ_REMOVE_HEAD(&call->claims, link);
    call->claim_position =
        STAILQ_EMPTY(&call->claims) ? UINT64_MAX : STAILQ_FIRST(&call->claims)->position;
    pthread_mutex_unlock(&call->calls->mutex);
    const Claim claim = *oldest;
    free(oldest);
    return claim;
}

bool open_call_is_told_to_stop(const OpenCall *call)
{
    return call->told_to_stop;
}

void open_call_note_speech(OpenCall *call, int seconds)
{
    atomic_store_explicit(&call->speech_seconds, seconds, memory_order_relaxed);
}

void open_call_note_event(OpenCall *call, const Timbre__V1__Event *event)
{
    CallSummary *summary = &call->summary;
    pthread_mutex_lock(&call->calls->mutex);
    summary->event_kinds |= 1U << event->kind;
    summary->accepted = event->n_accepted > 0;
    if (event->result) {
        snprintf(summary->id, sizeof summary->id, "%s", event->id);
        summary->decision = event->result->decision;
        summary->reason = event->result->reason;
        summary->pending = event->pending;
    }
    pthread_mutex_unlock(&call->calls->mutex);
}

void open_call_publish(OpenCall *call, const Reply *reply)
{
    OpenCallStatus *status = &call->status;
    pthread_mutex_lock(&call->calls->mutex);
    if (reply->body_case == PB(SERVER_MESSAGE__BODY_PROGRESS)) {
        status->speech_seconds = reply->progress->speech_seconds;
        status->needed_seconds = reply->progress->needed_seconds;
    } else if (reply->body_case == PB(SERVER_MESSAGE__BODY_EVENT)) {
        status->events = reply->event->number;
    } else if (reply->body_case == PB(SERVER_MESSAGE__BODY_FAILURE)) {
        status->code = reply->failure->code;
        error_format(&status->failure, "%s", reply->failure->message);
        snprintf(status->server, sizeof status->server, "%s",
                 reply->failure->server ? reply->failure->server : "");
        snprintf(status->url, sizeof status->url, "%s",
                 reply->failure->url ? reply->failure->url : "");
    }
    for (Follower *follower = LIST_FIRST(&call->followers); follower;
         follower = LIST_NEXT(follower, link))
        wakeup_post(follower->wakeup);
    pthread_mutex_unlock(&call->calls->mutex);
}

/* An id with a stray space is only a mistyped one, which must not end the call. */
static bool read_claim(const Config *config, const Caller *sender, const Timbre__V1__Claim *request,
                       Claim *claim, Error *error)
{
    if (request->n_ids == 0 || request->n_ids > CLAIM_MAX_IDS)
        return error_set(error, "a claim names 1 to %d ids", CLAIM_MAX_IDS);
    for (size_t i = 0; i < request->n_ids; i++) {
        if (strlen(request->ids[i]) > WIRE_MAX_NAME_BYTES)
            return error_set(error, "the id is longer than %d bytes", WIRE_MAX_NAME_BYTES);
        size_t first = 0;
        while (strcmp(request->ids[first], request->ids[i]) != 0)
            first++;
        if (first == i)
            claim->ids[claim->count++] = speaker_id(sender->tenant, request->ids[i]);
    }
    snprintf(claim->credential, sizeof claim->credential, "%s", sender->credential.name);
    return choose_rate(config, sender->policy,
                       request->policy_case ? &request->false_accept_rate : NULL, &claim->rate,
                       error);
}

static Code queue_claim(OpenCall *call, Claim *claim, Error *error)
{
    if (!call->listener) {
        error_format(error, "the call has ended");
        return CODE(NOT_FOUND);
    }
    if (call->claim_count == CALL_MAX_CLAIMS) {
        error_format(error, "a call takes at most %d claims", CALL_MAX_CLAIMS);
        return CODE(TOO_LARGE);
    }
    const AudioStatus audio = audio_buffer_status(call->audio);
    claim->position = audio.first + audio.count;
    call->claim_count++;
    call->summary.pending = true;
    snprintf(call->summary.id, sizeof call->summary.id, "%s", speaker_name(claim->ids[0].text));
    STAILQ_INSERT_TAIL(&call->claims, claim, link);
    call->claim_position = STAILQ_FIRST(&call->claims)->position;
    wakeup_post(&call->listener->wakeup);
    return CODE(UNSPECIFIED);
}

Code open_call_claim(OpenCall *call, const Config *config, const Caller *sender,
                     const Timbre__V1__Claim *request, Error *error)
{
    Claim *claim = memory_new(1, sizeof *claim, error);
    Code code = claim ? CODE(INVALID) : CODE(BUSY);
    if (claim && read_claim(config, sender, request, claim, error)) {
        pthread_mutex_lock(&call->calls->mutex);
        code = queue_claim(call, claim, error);
        pthread_mutex_unlock(&call->calls->mutex);
    }
    if (code)
        free(claim);
    return code;
}

void open_call_stop(OpenCall *call)
{
    pthread_mutex_lock(&call->calls->mutex);
    call->told_to_stop = true;
    if (call->listener)
        wakeup_post(&call->listener->wakeup);
    pthread_mutex_unlock(&call->calls->mutex);
}

OpenCallStatus open_call_status(OpenCall *call)
{
    pthread_mutex_lock(&call->calls->mutex);
    const OpenCallStatus status = call->status;
    pthread_mutex_unlock(&call->calls->mutex);
    return status;
}

void open_call_follow(OpenCall *call, Follower *follower)
{
    pthread_mutex_lock(&call->calls->mutex);
    LIST_INSERT_HEAD(&call->followers, follower, link);
    pthread_mutex_unlock(&call->calls->mutex);
}

void open_call_unfollow(OpenCall *call, Follower *follower)
{
    pthread_mutex_lock(&call->calls->mutex);
    LIST_REMOVE(follower, link);
    pthread_mutex_unlock(&call->calls->mutex);
}

typedef struct {
    TenantId tenant;
    size_t count;
    const OpenCall *newest[OPEN_CALLS_MAX_LISTED + 1];
} Listing;

static void list_call(const void *node, VISIT visit, void *context)
{
    Listing *listing = context;
    const OpenCall *call = *(OpenCall *const *)node;
    if ((visit != postorder && visit != leaf) || speaker_tenant(call->key.text) != listing->tenant)
        return;
    size_t place = MIN(listing->count, OPEN_CALLS_MAX_LISTED);
    for (; place && listing->newest[place - 1]->summary.started_ms < call->summary.started_ms;
         place--)
        listing->newest[place] = listing->newest[place - 1];
    listing->newest[place] = call;
    listing->count++;
}

size_t open_calls_list(OpenCalls *calls, TenantId tenant, CallSummary listed[OPEN_CALLS_MAX_LISTED])
{
    Listing listing = {.tenant = tenant};
    pthread_mutex_lock(&calls->mutex);
    twalk_r(calls->tree, list_call, &listing);
    for (size_t i = 0; i < MIN(listing.count, OPEN_CALLS_MAX_LISTED); i++) {
        listed[i] = listing.newest[i]->summary;
        listed[i].speech_seconds = listing.newest[i]->speech_seconds;
    }
    pthread_mutex_unlock(&calls->mutex);
    return listing.count;
}
