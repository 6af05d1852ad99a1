#include "server/streams/stream.h"

#include <search.h>

#include "common/base/clock.h"
#include "common/base/memory.h"

enum {
    SLOTS = 256,
    LIVE_SLACK_MS = 100 /* that a live step may wait without delaying the call's next one */
};

typedef struct Outgoing {
    STAILQ_ENTRY(Outgoing) link;
    Reply *reply;
} Outgoing;

static int compare(const void *a, const void *b)
{
    const uint64_t left = *(const uint64_t *)a, right = *(const uint64_t *)b;
    return (left > right) - (left < right);
}

static void read_ahead(Task *task, Db *db)
{
    const Stream *stream = CONTAINER_OF(task, Stream, task);
    if (stream->checks_credential)
        credential_confirm_ahead(db, stream->caller.credential.id, stream->caller.tenant);
    if (stream->step.read_ahead)
        stream->step.read_ahead(stream, db);
}

static bool work(Task *task, Db *db, Error *error)
{
    Stream *stream = CONTAINER_OF(task, Stream, task);
    if (stream->step.lane == LANE_BACKGROUND && stream->abandoned)
        return stream_refuse(stream, CANCELLED, error, "the client has gone");
    bool live = true;
    if (stream->checks_credential &&
        !credential_confirm(db, stream->caller.credential.id, stream->caller.tenant, &live,
                            &stream->caller.policy, error))
        return false;
    if (!live)
        return stream_refuse(stream, UNAUTHENTICATED, error, "the credential has been revoked");
    const int64_t began_ms = clock_steady_ms();
    const bool done = stream->step.store ? stream->step.store(stream, db, error)
                                         : stream->step.compute(stream, error);
    stream->worked_ms = clock_steady_ms() - began_ms;
    arena_clear(&stream->handed_over);
    if (db && done && stream->next.compute) {
        stream->handed_over = db->sql.arena;
        db->sql.arena = (Arena){0};
    }
    return done;
}

static void compute(Job *job)
{
    Stream *stream = CONTAINER_OF(job, Stream, computation);
    Task *task = &stream->task;
    task->ok = work(task, NULL, &task->error);
    (stream->step.lane == LANE_LIVE ? loop_post_lazily : loop_post)(task->loop, &task->job);
}

static void arm(Stream *stream)
{
    const int64_t due_ms = stream->busy ? stream->task.deadline_ms : stream->expires_ms;
    if (!stream->client)
        return;
    if (due_ms)
        timer_set(stream->timer, due_ms);
    else
        evtimer_del(stream->timer);
}

/* Only the store's steps have a deadline. When the compute threads fall behind, admission control
 * refuses new calls. */
static void submit(Stream *stream, Step step, bool checks_credential)
{
    const Service *service = stream->service;
    stream->step = step;
    stream->next = (Step){0};
    stream->checks_credential = checks_credential && stream->caller.credential.id;
    stream->code = CODE(UNAVAILABLE);
    stream->busy = true;
    stream->submitted_ms = clock_steady_ms();
    stream->worked_ms = 0;
    stream->task.store_failed = false;
    stream->task.scope = step.scope;
    stream->task.deadline_ms = step.store && step.lane != LANE_BACKGROUND
                                   ? stream->submitted_ms + service->config->store.timeout_ms
                                   : 0;
    arm(stream);
    loop_await(stream->task.loop, step.lane == LANE_URGENT);
    if (step.store)
        store_submit(service->store, step.lane, &stream->task);
    else
        compute_submit(service->compute, &stream->computation, lane_priority(step.lane));
}

void stream_run(Stream *stream, Step step, Weight weight)
{
    stream->weight = weight;
    stream->client->load += weight;
    submit(stream, step, weight == WEIGHT_REQUEST);
}

static void destroy(Stream *stream)
{
    evtimer_del(stream->timer); /* stream_close may have activated it */
    const StoreStep on_abandon = stream->on_abandon;
    stream->on_abandon = NULL;
    if (on_abandon) {
        submit(stream, (Step){LANE_WRITE, .store = on_abandon, .scope.shared = true}, false);
        return;
    }
    if (stream->detach)
        stream->detach(stream);
    stream->detach = NULL;
    const Step epilogue = stream->epilogue;
    stream->epilogue = (Step){0};
    if (epilogue.store) {
        submit(stream, epilogue, false);
        return;
    }
    if (stream->release)
        stream->release(stream);
    event_free(stream->timer);
    arena_clear(&stream->handed_over);
    arena_clear(&stream->arena);
    stream->service->occupants--;
    stream->released = true;
    if (!stream->wakeup.posted)
        free(stream);
}

static void on_wakeup(Job *job)
{
    Stream *stream = CONTAINER_OF(job, Stream, wakeup.job);
    stream->wakeup.posted = false;
    if (stream->released)
        free(stream);
    else if (stream->client && !stream->busy)
        stream->resume(stream);
}

static void unload(Stream *stream)
{
    stream->client->load -= stream->weight;
    stream->weight = WEIGHT_NONE;
}

static void report_failure(Stream *stream)
{
    Service *service = stream->service;
    const Code code = stream->task.store_failed ? CODE(UNAVAILABLE) : stream->code;
    if (code == CODE(UNAVAILABLE) && throttle_pass(&service->failure_throttle))
        log_write(service->log, LEVEL_ERROR, "a request failed: %s", stream->task.error.message);
    /* The store's message may name its host, which an unauthenticated client must not learn. */
    const bool discreet =
        code == CODE(UNAVAILABLE) && stream->client && !stream->client->caller.credential.id;
    stream_fail(stream, code, "%s",
                discreet ? "the store is unavailable" : stream->task.error.message);
}

/* Sends what a step emitted, or drops it if the step failed. */
static void flush_outbox(Stream *stream)
{
    if (stream->task.ok && stream->on_commit)
        stream->on_commit(stream);
    stream->on_commit = NULL;
    for (Outgoing *outgoing = STAILQ_FIRST(&stream->outbox);
         outgoing && stream->task.ok && stream->client; outgoing = STAILQ_NEXT(outgoing, link))
        client_send(stream->client, stream->id, outgoing->reply);
    STAILQ_INIT(&stream->outbox);
    arena_clear(&stream->outbox_arena);
}

static void note_lag(const Stream *stream)
{
    Service *service = stream->service;
    Admission *admission = &stream->client->shard->admission;
    admission->has_network = model_registry_has_network(service->models);
    const int64_t due_ms = stream->submitted_ms + stream->worked_ms +
                           (stream->step.lane == LANE_LIVE ? LIVE_SLACK_MS : 0);
    admission_note_step(admission, service->config, due_ms, clock_steady_ms(),
                        service->metrics.live_calls);
}

static void step_over(Job *job)
{
    Stream *stream = CONTAINER_OF(job, Stream, task.job);
    loop_await(stream->task.loop, -(stream->step.lane == LANE_URGENT));
    if (stream->client && (stream->step.lane == LANE_URGENT || stream->step.lane == LANE_LIVE))
        note_lag(stream);
    if (stream->client && stream->checks_credential)
        stream->client->caller.policy = stream->caller.policy;
    flush_outbox(stream);
    if (stream->task.ok && (stream->next.store || stream->next.compute)) {
        submit(stream, stream->next, stream->next.lane == LANE_WRITE);
        return;
    }
    stream->busy = false;
    if (stream->client)
        unload(stream);
    if (!stream->task.ok) {
        report_failure(stream);
    } else if (stream->finished) {
        stream_close(stream);
    } else if (stream->client) {
        arm(stream);
        stream->client->hooks->progressed(stream->client);
        stream->resume(stream);
    }
    if (!stream->client && !stream->busy)
        destroy(stream);
}

static void on_timer(evutil_socket_t fd, short what, void *context)
{
    (void)fd;
    (void)what;
    Stream *stream = context;
    if (!stream->client) {
        destroy(stream);
        return;
    }
    if (stream->busy && clock_steady_ms() >= stream->task.deadline_ms)
        stream_fail(stream, CODE(UNAVAILABLE), "the store did not answer in time");
    else if (!stream->busy && clock_steady_ms() >= stream->expires_ms)
        stream->expire(stream);
    arm(stream);
}

Stream *stream_open(Client *client, uint64_t id, size_t size)
{
    Shard *shard = client->shard;
    Error error;
    Stream *stream = memory_new(1, size, &error);
    if (stream) {
        *stream = (Stream){.id = id,
                           .service = shard->service,
                           .caller = client->caller,
                           .client = client,
                           .task = {.job.run = step_over,
                                    .loop = shard->loop,
                                    .work = work,
                                    .read_ahead = read_ahead},
                           .computation.run = compute,
                           .wakeup = {.job.run = on_wakeup, .loop = shard->loop}};
        STAILQ_INIT(&stream->outbox);
        stream->timer = evtimer_new(loop_base(shard->loop), on_timer, stream);
    }
    if (!stream || !stream->timer || !tsearch(stream, &client->stream_tree, compare)) {
        if (stream && stream->timer)
            event_free(stream->timer);
        free(stream);
        client_send_failure(client, id, CODE(BUSY), "out of memory");
        return NULL;
    }
    if (!client->stream_slots && client->stream_count) /* failing that, the tree serves */
        client->stream_slots = memory_new(SLOTS, sizeof(Stream *), &error);
    if (client->stream_slots)
        client->stream_slots[id % SLOTS] = stream;
    LIST_INSERT_HEAD(&client->streams, stream, link);
    client->stream_count++;
    shard->service->occupants++;
    return stream;
}

Stream *stream_find(const Client *client, uint64_t id)
{
    Stream *likely =
        client->stream_slots ? client->stream_slots[id % SLOTS] : LIST_FIRST(&client->streams);
    if (likely && likely->id == id)
        return likely;
    Stream **node = tfind(&id, &client->stream_tree, compare);
    return node ? *node : NULL;
}

/* A later expiry leaves the timer to be set again when it fires, which spares each packet of a call
 * the cost. */
void stream_set_expiry(Stream *stream, int64_t steady_ms)
{
    const bool sooner = steady_ms < stream->expires_ms || !stream->expires_ms;
    stream->expires_ms = steady_ms;
    if (sooner)
        arm(stream);
}

void stream_move(Stream *stream, Client *to)
{
    Client *client = stream->client;
    unload(stream);
    if (client->stream_slots && client->stream_slots[stream->id % SLOTS] == stream)
        client->stream_slots[stream->id % SLOTS] = NULL;
    tdelete(stream, &client->stream_tree, compare);
    LIST_REMOVE(stream, link);
    client->stream_count--;
    stream->client = to;
    if (to) {
        LIST_INSERT_HEAD(&to->streams, stream, link);
        to->stream_count++;
        return;
    }
    stream->abandoned = true;
    evtimer_del(stream->timer);
    if (!stream->busy)
        event_active(stream->timer, EV_TIMEOUT, 0);
}

void stream_close(Stream *stream)
{
    Client *client = stream->client;
    if (!client)
        return;
    stream_move(stream, NULL);
    client->hooks->progressed(client);
}

void stream_fail(Stream *stream, Code code, const char *format, ...)
{
    Client *client = stream->client;
    if (!client)
        return;
    Error why;
    ERROR_FORMAT_REST(&why, format);
    if (code == CODE(UNAUTHENTICATED) || !client->caller.credential.id) {
        client->hooks->fail(client, code, why.message);
        return;
    }
    client_send_failure(client, stream->id, code, why.message);
    stream_close(stream);
}

bool stream_emit(Stream *stream, const Reply *event, Error *error)
{
    Outgoing *outgoing = arena_take(&stream->outbox_arena, 1, sizeof *outgoing, error);
    if (!outgoing || !(outgoing->reply = message_copy(&event->base, &stream->outbox_arena, error)))
        return false;
    STAILQ_INSERT_TAIL(&stream->outbox, outgoing, link);
    return true;
}

bool stream_reply(Stream *stream, const Reply *reply, Error *error)
{
    stream->finished = true;
    return stream_emit(stream, reply, error);
}

bool stream_continue(Stream *stream, Lane lane, StoreStep step)
{
    stream->next = (Step){lane, .store = step};
    return true;
}

bool stream_record(Stream *stream, const char *id, StoreStep step)
{
    stream->next = (Step){LANE_WRITE, .store = step, .scope.shared = true};
    if (id)
        scope_add_speaker(&stream->next.scope, id);
    return true;
}

bool stream_compute(Stream *stream, Lane lane, ComputeStep step)
{
    stream->next = (Step){lane, .compute = step};
    return true;
}
