/* The one path from every media source into the switchboard. A call is read to its end whether or
 * not a backend listens, and then keeps its id and audio for audiosocket.wait, for a backend that
 * comes late. It belongs to its connection's loop. */
#pragma once

#include <pthread.h>

#include "server/calls/switchboard.h"
#include "server/media/allow_list.h"
#include "server/media/signature.h"

typedef struct MediaCall MediaCall;

typedef struct {
    Encoding encoding;
    uint32_t rate_hz;
    bool far_leg; /* the samples are pairs: the caller's, and the far party's */
} MediaFormat;

/* What the media sources share. */
typedef struct {
    AllowList allowed; /* to use AudioSocket */
    SigningKey twilio_token;
    SigningKey genesys_secret;
    Throttle throttle;
    pthread_mutex_t mutex;
    LIST_HEAD(, MediaCall) ended; /* under the mutex; each belongs to its shard */
} Media;

struct MediaCall {
    Media *media;
    Shard *shard;
    Address peer;
    TenantId tenant; /* the default one, unless a credential of another sends the call */
    CallId id;
    Tap *tap;           /* NULL until the call has its id */
    MediaFormat format; /* zeroed until the first write */
    size_t format_changes;
    int64_t opened_ms;
    int64_t paused_ms; /* 0 unless its buffer is full */
    struct event *expiry;
    LIST_ENTRY(MediaCall) link;
};

/* Reads the settings and the files that they name. */
MUST_CHECK Media *media_new(const Config *config, Error *error);

/* Once it is cleared. Takes NULL. */
void media_free(Media *media);

/* Counts and logs why a source is turned away. */
void media_refuse(Media *media, const Connection *connection, PbxCause cause, const char *why);

/* Frees the shard's ended calls, on its loop. */
void media_clear(Media *media, const Shard *shard);

/* It fails beyond audiosocket.calls. */
MUST_CHECK MediaCall *media_call_new(Media *media, const Connection *connection, Error *error);

/* Gives the call its id. It fails if another call has that. */
MUST_CHECK bool media_call_connect(MediaCall *call, CallId id, Error *error);

/* Once it has its id. It fails if the format is unusable, or keeps changing. */
MUST_CHECK bool media_call_write(MediaCall *call, MediaFormat format, Span audio);

/* False while a backend that must hear everything is 30 s behind; the deadline then polls. */
bool media_call_is_ready(MediaCall *call);

Deadline media_call_deadline(const MediaCall *call);

/* Ends `*handle`, unless that is NULL, and makes it NULL. Once the call has its id, `why` must be a
 * constant. */
void media_call_end(MediaCall **handle, PbxCause cause, const char *why);

/* The cause that stands for a connection's failure. */
PbxCause media_cause(Code code);
