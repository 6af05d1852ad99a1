/* A stream that carries audio, its own or that of a media source to which it attaches. It moves the
 * samples from the buffer to the analysis on the compute threads, and its purpose does the rest. */
#pragma once

#include "server/calls/analysis.h"
#include "server/calls/outcome.h"
#include "server/calls/switchboard.h"
#include "server/runtime/footprint.h"
#include "server/streams/step.h"

typedef struct CallStream CallStream;

typedef struct {
    PurposeKind kind;
    const char *action; /* in the audit log */
    double needed_seconds;
    size_t state_bytes;
    StoreStep prepare;          /* checks the request, and sets up the analysis */
    ComputeStep look;           /* after each look; the last must lead to a reply */
    StoreStep review;           /* at the end of the analysis's window, if it has one */
    void (*clear)(void *state); /* may be NULL */

    /* Only for a purpose that takes further requests. `poll` runs on the loop, and gives the
     * position in the audio at which to run `pause`, or UINT64_MAX. */
    uint64_t (*poll)(CallStream *call);
    StoreStep pause;
} Purpose;

struct CallStream {
    Stream stream;
    const Purpose *purpose; /* NULL until it comes */
    AudioBuffer *audio;
    Tap *tap; /* NULL unless it is attached to a media source */

    /* The loop's. */
    CallId media_id;      /* empty unless it was opened on a media source's call */
    bool takes_redirects; /* it named its call by `call_id`, in a cluster */
    bool occupied;    /* that call is open and has a listener, so this stream can only follow it */
    Client *headless; /* its client, if it listens without a connection */
    void (*on_release)(CallStream *call); /* may be NULL */
    int64_t opened_ms;
    int64_t heard_us;      /* when the latest input came */
    uint64_t end_position; /* in the buffer; UINT64_MAX until the audio has ended */
    bool end_received;
    bool cancelled;

    /* The steps', while one is under way. */
    CallAnalysis analysis;
    void *state; /* the purpose's */
    size_t batch_samples;
    bool last_batch;
    int64_t batch_us;            /* when its last sample came */
    size_t wanted_samples;       /* fewer can bring neither a look nor a progress report */
    _Atomic int64_t deadline_ms; /* when its audio is taken to end; 0 for never */
    bool leaves_audio;           /* what it analyses stays in the buffer */
    bool ended;                  /* the latest look was the last */
    int reported_seconds;
    size_t recordings;
    SpeakerId speaker; /* these two are for the audit row; prepare sets them */
    const char *reference;
    Outcome outcome;
    struct CustomerSearch *search; /* both are NULL until needed, and live in the arena */
    struct FailedVoice *failed_voice;
};

/* NULL if the stream is a request. */
CallStream *call_stream_of(Stream *stream);

/* On the loop. Any of these may close the stream. */

void call_stream_open(Client *client, uint64_t id, const Timbre__V1__Open *open);

/* The purpose's request is the stream's. */
void call_stream_start(CallStream *call, const Purpose *purpose);

/* Takes audio, a next recording, an End or a cancel. If it returns false, it has advanced the
 * request past what it took, and the rest must be offered again once the stream has progressed. */
MUST_CHECK bool call_stream_receive(CallStream *call, Request *request);

/* Ends the audio after what has already arrived. */
void call_stream_end(CallStream *call);

/* Counts its outcome, once that is durable. */
void call_stream_count_result(const CallStream *call);

/* What the call's next packet will touch. */
Footprint call_stream_footprint(const CallStream *call);

/* A step for the writer: audits the outcome and replies with it. */
MUST_CHECK bool call_stream_conclude(Stream *stream, Db *db, Error *error);
