/* The state of a stream that carries audio, and the hooks of its purpose. */
#pragma once

#include "server/calls/analysis.h"
#include "server/calls/outcome.h"
#include "server/calls/switchboard.h"
#include "server/streams/step.h"

enum {
    BATCH_SAMPLES = 2 * AUDIO_RATE_HZ, /* also as far as a client may send ahead of the analysis */
    LIVE_BATCH_SAMPLES = 3 * AUDIO_RATE_HZ / 2 /* a larger one is a recording or a backlog */
};

typedef struct CallStream CallStream;

typedef struct {
    PurposeKind kind;
    const char *action; /* in the audit log */
    bool enrolls;       /* so it needs the speech for a voiceprint, not just for a score */
    size_t state_bytes;
    StoreStep prepare;          /* checks the request, and sets up the analysis */
    ReadAhead prepare_ahead;    /* may be NULL */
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
    bool claim_open; /* a call that is listened to awaits a decision */

    /* The steps', while one is under way. */
    CallAnalysis analysis;
    void *state; /* the purpose's */
    size_t batch_samples;
    bool last_batch;
    int64_t batch_us;            /* when its last sample came */
    size_t wanted_samples;       /* to wait for before the next batch */
    size_t look_samples;         /* fewer cannot bring a look */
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

/* The samples at the front of the buffer that it has analysed and left there. */
static inline size_t call_samples_left(const CallStream *call)
{
    return call->leaves_audio ? call->analysis.samples : 0;
}

/* Whether another daemon may have its media source's call. */
static inline bool call_may_be_elsewhere(const CallStream *call)
{
    return call->takes_redirects && call->tap && tap_is_awaited(call->tap);
}
