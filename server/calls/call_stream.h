/* A stream that carries audio. This moves the samples from the intake to the engine, on the loop
 * while the call keeps up and on a worker when it has fallen behind; its purpose does the rest. */
#pragma once

#include "server/calls/intake.h"
#include "server/session/stream.h"

enum {
    CALL_MOST_WANTED_SAMPLES =
        INTAKE_QUEUED_SAMPLES / 4 /* more never wait in an idle call's intake */
};

typedef struct {
    PurposeKind kind;
    const char *action; /* in the audit log */
    double needed_seconds;
    size_t state_bytes;
    Step prepare; /* checks the request, and gives the hearing its ears */
    Step judge;   /* after each look; at the last it must lead to a reply */
    void (*clear)(void *state);
    Step review; /* at the end of the hearing's window, if it has one */
} Purpose;

/* What a call comes to. */
typedef struct {
    Timbre__V1__Decision decision;
    Timbre__V1__Reason reason;
    bool scored;
    AuditScore score;
    double speech_seconds;
    double missing_seconds;
    const char *watchlist_entry;
    int64_t locked_until_ms;
    bool retried;
    bool outdated;
    bool migrated;
    const char *note;   /* goes after the reason's sentence */
    const char *detail; /* for the audit row, if there is no watchlist entry */
    Timbre__V1__Candidate **candidates;
    size_t candidate_count;
} Outcome;

typedef struct Attachment Attachment;

typedef struct {
    Stream stream;
    const Purpose *purpose; /* NULL until it comes */
    Attachment *attachment; /* NULL unless the audio is an AudioSocket call's */

    /* The loop's. */
    Intake intake;
    int64_t opened_ms;
    int64_t heard_us;  /* when the latest message came */
    int64_t looked_us; /* that, at the latest look */
    bool ended;
    bool cancelled;
    int reported_seconds;
    size_t wanted_samples; /* the engine is left alone, and out of the cache, until it has these */

    /* The steps', while one is under way. */
    Hearing hearing;
    void *state; /* the purpose's */
    const int16_t *batch;
    size_t batch_count;
    size_t recordings;
    bool last_look;
    SpeakerId speaker; /* these two are for the audit row; prepare sets them */
    const char *reference;
    Outcome outcome;
} CallStream;

/* NULL if the stream is a request. */
CallStream *call_stream_of(Stream *stream);

/* On the loop. Any of these may close the stream. */

void call_stream_open(Session *session, uint64_t id, const Timbre__V1__Open *open);

/* The purpose's request is in the stream's parcel. */
void call_stream_claim(CallStream *call, const Purpose *purpose);

/* Takes audio, a next recording, an End or a cancel. If it returns false, it has advanced the
 * request past what it took, and the rest must be offered again when the session is next woken. */
MUST_CHECK bool call_stream_receive(CallStream *call, Request *request);

/* What the call's next packet will touch. */
Footprint call_stream_footprint(const CallStream *call, const Session *session);

/* Audio and its end, from any source. Feeding advances `*audio` past what it takes. */
void call_stream_feed(CallStream *call, Span *audio);
void call_stream_end(CallStream *call);

/* In a step */

Outcome outcome_of(Verdict verdict);
WireLabel outcome_reason(const Outcome *outcome);

/* Turns the outcome into a reject if the screening found an entry, and an accept into an
 * inconclusive if it was blind. */
void outcome_screen(Outcome *outcome, const Screening *screening);

/* Audits the outcome and replies with it. It is a step itself, for the writer. */
MUST_CHECK bool call_stream_conclude(Stream *stream, Db *db, Error *error);
