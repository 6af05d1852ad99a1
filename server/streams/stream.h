/* One request or call, from its first message to its last reply. It belongs to its client's loop,
 * and leaves it for one step at a time, on a thread of the store or a compute thread. While a step
 * is under way, the loop touches nothing that a step may. A stream that is closed meanwhile still
 * finishes its steps, unless they have yet to begin on the background lane. */
#pragma once

#include "server/runtime/wakeup.h"
#include "server/streams/client.h"

/* A step that succeeds has replied, or named the next step, or else returns the stream to its
 * `resume` hook. One that fails without stream_refuse makes the request "unavailable". */
typedef bool (*StoreStep)(Stream *stream, Db *db, Error *error);
typedef bool (*ComputeStep)(Stream *stream, Error *error);
typedef void (*ReadAhead)(const Stream *stream, Db *db);
typedef void (*Hook)(Stream *stream);

/* Has `store` or `compute`. For the compute threads the lane is urgent, live or bulk. */
typedef struct {
    Lane lane;
    StoreStep store;
    ComputeStep compute;
    Scope scope;          /* on LANE_WRITE */
    ReadAhead read_ahead; /* names what `store` will read, as sql_read_ahead says; may be NULL */
} Step;

/* What a step costs its client, whose messages are not read while it has too much under way. */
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
    Request *request; /* for a call, its purpose */
    Arena arena;      /* holds that, and whatever else lasts as long as the stream */
    Task task;
    Job computation;
    Wakeup wakeup; /* leads to `resume`; the `release` hook sees to it that no more are posted */
    atomic_bool abandoned;

    /* The loop's. */
    Client *client; /* NULL once closed */
    LIST_ENTRY(Stream) link;
    struct event *timer;
    int64_t expires_ms; /* when it fails as idle or too long, unless busy; 0 for never */
    bool awaits_input;
    bool busy;
    bool released; /* only its posted wakeup keeps it */
    int64_t submitted_ms;
    int64_t worked_ms; /* of the time since */
    Weight weight;
    Hook resume;
    Hook expire;  /* closes it, or sets a later expiry */
    Hook detach;  /* gives up what other streams may wait for, before the epilogue */
    Hook release; /* frees what a larger struct around the stream holds */

    /* The step's. */
    Step step;
    Step next;
    bool checks_credential; /* that it is not revoked, before the step */
    Code code;
    Arena handed_over; /* what a store step read for the compute step that it named */
    void *carried;     /* from one step to the next */
    STAILQ_HEAD(, Outgoing) outbox;
    Arena outbox_arena;
    bool finished;        /* the outbox ends with the last reply */
    Hook on_commit;       /* runs once the step has succeeded, before the outbox is sent */
    StoreStep on_abandon; /* may write logs, if the stream closes without a reply */
    Step epilogue;        /* runs after that, however the stream has closed */
};

/* On the loop */

/* `size` is that of a struct that starts with the stream. On failure the client is told. */
MUST_CHECK Stream *stream_open(Client *client, uint64_t id, size_t size);
Stream *stream_find(const Client *client, uint64_t id);

/* Takes an idle stream from its client without telling it, which leaves the id free there. It goes
 * to another client on the same loop that has no streams, or is closed if that is NULL. */
void stream_move(Stream *stream, Client *to);

void stream_run(Stream *stream, Step step, Weight weight);
void stream_set_expiry(Stream *stream, int64_t steady_ms);

/* After either, the stream stays valid, and closed, until the loop's current callback returns. */
void stream_close(Stream *stream);
void stream_fail(Stream *stream, Code code, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

/* In a step */

#define stream_refuse(stream, refusal, ...) ((stream)->code = CODE(refusal), error_set(__VA_ARGS__))

/* Both copy a message, to be sent once the step has succeeded and what it wrote is durable. The
 * stream goes on after an event, and ends with a reply. */
MUST_CHECK bool stream_emit(Stream *stream, const Reply *event, Error *error);
MUST_CHECK bool stream_reply(Stream *stream, const Reply *reply, Error *error);

/* Both name the next step and yield true, for `return stream_continue(...)`. What a store step has
 * read into the task's arena stays valid during the compute step that it names. */
bool stream_continue(Stream *stream, Lane lane, StoreStep step);
bool stream_compute(Stream *stream, Lane lane, ComputeStep step);

/* Likewise for a step on the writer that changes only this speaker, or if `id` is NULL only logs.
 * See Scope; more speakers may be added to `stream->next.scope`. */
bool stream_record(Stream *stream, const char *id, StoreStep step);
