/* One request or call, from its first message to its reply. It belongs to its session's loop, and
 * leaves it for one step at a time on a lane of the store. While a step is under way, the loop
 * touches nothing that a step may; a stream that is closed meanwhile still finishes its steps,
 * unless they have yet to begin on the background lane. */
#pragma once

#include "server/session/session_state.h"
#include "server/store/audit.h"

/* A step that succeeds has replied, or named the next step, or else returns the stream to its
 * `resume` hook. One that fails without stream_refuse makes the request "unavailable". */
typedef bool (*Step)(Stream *stream, Db *db, Error *error);
typedef void (*Hook)(Stream *stream);

/* What a step costs its session, which takes no more messages while it has too much under way. */
typedef enum {
    WEIGHT_NONE = 0,
    WEIGHT_REQUEST = 1,
    WEIGHT_BULK = 4,
    WEIGHT_LIMIT = 16
} Weight;

struct Stream {
    uint64_t id; /* first, so that an id serves as the key of a search */
    Service *service;
    Caller caller;
    Parcel parcel; /* the request, or a call's purpose */
    Snapshot *snapshot;
    Task task;
    atomic_bool abandoned;

    /* The loop's. */
    Session *session; /* NULL once closed */
    LIST_ENTRY(Stream) link;
    struct event *timer;
    int64_t expires_ms; /* when it fails as idle or too long, unless busy; 0 for never */
    bool awaits_input;
    bool busy;
    int64_t submitted_ms;
    int64_t worked_ms; /* of the time since */
    Weight weight;
    Hook resume;
    Hook expire;
    Hook release; /* frees what a larger struct around the stream holds */

    /* The step's. */
    Step step;
    Lane lane;
    bool confirms; /* that the credential is not revoked, before the step */
    Code code;
    Step next;
    Lane next_lane;
    void *carried; /* from one step to the next; freed with the stream */
    Span reply;    /* a whole frame */
    Hook replied;  /* runs once the step has succeeded, before the reply is sent */
    Step parting;  /* for the writer, if the stream closes without a reply */
};

/* On the loop */

/* `size` is that of a struct that starts with the stream. On failure the client is told. */
MUST_CHECK Stream *stream_open(Session *session, uint64_t id, size_t size);
Stream *stream_find(const Session *session, uint64_t id);

void stream_run(Stream *stream, Lane lane, Step step, Weight weight);
void stream_set_expiry(Stream *stream, int64_t steady_ms);

/* After either, the stream stays valid, and closed, until the loop's current callback returns. */
void stream_close(Stream *stream);
void stream_fail(Stream *stream, Code code, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

/* In a step */

#define stream_refuse(stream, refusal, ...) ((stream)->code = CODE(refusal), error_set(__VA_ARGS__))

MUST_CHECK bool stream_reply(Stream *stream, Reply *reply, Error *error);

/* Yields true, for `return stream_continue(...)`. */
bool stream_continue(Stream *stream, Lane lane, Step step);

/* Writes an audit row under the caller's credential. */
MUST_CHECK bool stream_audit(const Stream *stream, Db *db, AuditEntry entry, Error *error);

/* That, and the reply "done". */
MUST_CHECK bool stream_done(Stream *stream, Db *db, AuditEntry entry, Error *error);

/* Checks an id, name or reference. `what` is as in "the id". */
MUST_CHECK bool stream_check_name(Stream *stream, const char *what, const char *name, bool required,
                                  Error *error);

/* Checks the id, and reads that speaker of the caller's realm. */
MUST_CHECK bool stream_read_speaker(Stream *stream, Db *db, const char *name,
                                    SpeakerRecord *speaker, Error *error);

/* Refuses a speaker who is not enrolled. */
MUST_CHECK bool stream_check_enrolled(Stream *stream, Db *db, const SpeakerRecord *speaker,
                                      Error *error);
