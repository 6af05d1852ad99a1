/* A call that stays open, as other streams and threads see it. One stream listens to it. Any may
 * send it claims, and those that follow it are woken when it has news. */
#pragma once

#include "server/calls/audio_buffer.h"
#include "server/streams/stream.h"

enum {
    CLAIM_MAX_IDS = 8,
    CALL_MAX_CLAIMS = 100
};

typedef struct OpenCall OpenCall;

/* NULL if no call of that name is being listened to. The caller releases it. */
OpenCall *open_call_find(OpenCalls *calls, TenantId tenant, const char *name);

/* Takes NULL. */
void open_call_release(OpenCall *call);

/* These two find its rows in the audit log. */
const char *open_call_reference(const OpenCall *call);
int64_t open_call_number(const OpenCall *call);

/* The listener's side */

/* Fails if another call has the name, which may be empty for none. The stream and the buffer must
 * last until open_call_close. */
MUST_CHECK OpenCall *open_call_new(Stream *listener, AudioBuffer *audio, const char *name,
                                   const char *reference, Error *error);

/* Gives up the name, and releases the call. */
void open_call_close(OpenCall *call);

typedef struct Claim {
    STAILQ_ENTRY(Claim) link;
    uint64_t position; /* the end of the audio that came before it */
    double rate;
    char credential[NAME_BYTES];
    size_t count;
    SpeakerId ids[CLAIM_MAX_IDS];
} Claim;

/* The position of the oldest claim that waits, or UINT64_MAX. */
uint64_t open_call_claim_position(const OpenCall *call);

/* Takes that claim, which must be there. */
Claim open_call_take_claim(OpenCall *call);

bool open_call_is_told_to_stop(const OpenCall *call);

/* Both keep its CallSummary up to date. */
void open_call_note_speech(OpenCall *call, int seconds);
void open_call_note_event(OpenCall *call, const Timbre__V1__Event *event);

/* Tells the followers of a message that the listener has sent. */
void open_call_publish(OpenCall *call, const Reply *reply);

/* Anyone's side */

/* Checks a claim and queues it. Returns 0, or the code that refuses it. */
MUST_CHECK Code open_call_claim(OpenCall *call, const Config *config, const Caller *sender,
                                const Timbre__V1__Claim *request, Error *error);

/* Has the listener end the call after the audio that has come. */
void open_call_stop(OpenCall *call);

typedef struct {
    double speech_seconds;
    double needed_seconds; /* 0 until the first progress report */
    uint32_t events;
    Code code; /* these two say why listening has failed, if it has */
    Error failure;
    char server[256], url[256]; /* with ELSEWHERE */
} OpenCallStatus;

OpenCallStatus open_call_status(OpenCall *call);

typedef struct Follower {
    LIST_ENTRY(Follower) link;
    Wakeup *wakeup;
} Follower;

void open_call_follow(OpenCall *call, Follower *follower);
void open_call_unfollow(OpenCall *call, Follower *follower);

/* A call's state, for people who watch it. */
typedef struct {
    char reference[NAME_BYTES];
    int64_t started_ms;
    double speech_seconds;
    unsigned event_kinds; /* a bit for each that it has had */
    bool accepted;        /* an accept stands */
    char id[NAME_BYTES];  /* these four are of the latest claim */
    Timbre__V1__Decision decision;
    Timbre__V1__Reason reason;
    bool pending;
} CallSummary;

enum {
    OPEN_CALLS_MAX_LISTED = 200
};

/* Fills in the newest of a tenant's named calls, newest first, and returns how many it has in all.
 */
size_t open_calls_list(OpenCalls *calls, TenantId tenant,
                       CallSummary listed[OPEN_CALLS_MAX_LISTED]);
