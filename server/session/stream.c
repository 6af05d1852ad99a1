/* A stream on its loop. step.c has what steps use. */
#include "server/session/stream.h"

#include <search.h>

#include "common/base/clock.h"
#include "common/base/memory.h"

enum {
    SHORTCUTS = 256
};

static int compare(const void *a, const void *b)
{
    const uint64_t left = *(const uint64_t *)a, right = *(const uint64_t *)b;
    return (left > right) - (left < right);
}

static bool work(Task *task, Db *db, Error *error)
{
    Stream *stream = CONTAINER_OF(task, Stream, task);
    if (stream->lane == LANE_BACKGROUND && stream->abandoned)
        return stream_refuse(stream, CANCELLED, error, "the client has gone");
    bool live = true;
    if (stream->confirms && !credential_is_live(db, stream->caller.credential.id, &live, error))
        return false;
    if (!live)
        return stream_refuse(stream, UNAUTHENTICATED, error, "the credential has been revoked");
    const int64_t began_ms = clock_steady_ms();
    const bool done = stream->step(stream, db, error);
    stream->worked_ms = clock_steady_ms() - began_ms;
    return done;
}

static void arm(Stream *stream)
{
    const int64_t due_ms = stream->busy ? stream->task.deadline_ms : stream->expires_ms;
    if (due_ms && stream->session)
        timer_set(stream->timer, due_ms);
    else
        evtimer_del(stream->timer);
}

static void submit(Stream *stream, Lane lane, Step step, bool confirms)
{
    stream->step = step;
    stream->lane = lane;
    stream->confirms = confirms && stream->caller.credential.id;
    stream->code = CODE(UNAVAILABLE);
    stream->next = NULL;
    stream->busy = true;
    stream->submitted_ms = clock_steady_ms();
    stream->worked_ms = 0;
    stream->task.deadline_ms =
        lane == LANE_BACKGROUND ? 0
                                : stream->submitted_ms + stream->service->config->store.timeout_ms;
    arm(stream);
    loop_await(stream->task.loop, lane == LANE_URGENT);
    store_submit(stream->service->store, lane, &stream->task);
}

void stream_run(Stream *stream, Lane lane, Step step, Weight weight)
{
    stream->weight = weight;
    stream->session->load += weight;
    submit(stream, lane, step, weight == WEIGHT_REQUEST);
}

static void destroy(Stream *stream)
{
    const Step parting = stream->parting;
    stream->parting = NULL;
    if (parting) {
        submit(stream, LANE_WRITE, parting, false);
        return;
    }
    if (stream->release)
        stream->release(stream);
    event_free(stream->timer);
    parcel_clear(&stream->parcel);
    snapshot_release(stream->snapshot);
    memory_wipe_free((void *)stream->reply.bytes, stream->reply.size);
    free(stream->carried);
    stream->service->occupants--;
    free(stream);
}

static void unload(Stream *stream)
{
    stream->session->load -= stream->weight;
    stream->weight = WEIGHT_NONE;
}

static void report_failure(Stream *stream)
{
    Service *service = stream->service;
    const Code code = stream->task.store_failed ? CODE(UNAVAILABLE) : stream->code;
    if (code == CODE(UNAVAILABLE) && throttle_pass(&service->failure_throttle))
        log_write(service->log, LEVEL_ERROR, "a request failed: %s", stream->task.error.message);
    /* The store's own words may name its host, which is nothing for a stranger. */
    const bool discreet =
        code == CODE(UNAVAILABLE) && stream->session && !stream->session->caller.credential.id;
    stream_fail(stream, code, "%s",
                discreet ? "the store is unavailable" : stream->task.error.message);
}

static void send_reply(Stream *stream)
{
    if (stream->replied)
        stream->replied(stream);
    if (stream->session)
        stream->session->transport->send(stream->session->transport, stream->reply);
    stream_close(stream);
}

static void step_over(Job *job)
{
    Stream *stream = CONTAINER_OF(job, Stream, task.job);
    loop_await(stream->task.loop, -(stream->lane == LANE_URGENT));
    if (stream->session && stream->lane == LANE_URGENT)
        admission_note_step(&stream->session->shard->admission, stream->service->config,
                            stream->submitted_ms + stream->worked_ms, clock_steady_ms(),
                            stream->service->metrics.live_calls);
    if (stream->task.ok && stream->next) {
        submit(stream, stream->next_lane, stream->next, stream->next_lane == LANE_WRITE);
        return;
    }
    stream->busy = false;
    if (stream->session)
        unload(stream);
    if (!stream->task.ok) {
        report_failure(stream);
    } else if (stream->reply.size) {
        send_reply(stream);
    } else if (stream->session) {
        arm(stream);
        session_notice(stream->session);
        stream->resume(stream);
    }
    if (!stream->session && !stream->busy)
        destroy(stream);
}

static void on_timer(evutil_socket_t fd, short what, void *context)
{
    (void)fd;
    (void)what;
    Stream *stream = context;
    if (!stream->session)
        destroy(stream);
    else if (clock_steady_ms() < (stream->busy ? stream->task.deadline_ms : stream->expires_ms))
        arm(stream);
    else if (stream->busy)
        stream_fail(stream, CODE(UNAVAILABLE), "the store did not answer in time");
    else
        stream->expire(stream);
}

Stream *stream_open(Session *session, uint64_t id, size_t size)
{
    Shard *shard = session->shard;
    Error error;
    Stream *stream = memory_new(1, size, &error);
    if (stream) {
        *stream = (Stream){.id = id,
                           .service = shard->service,
                           .caller = session->caller,
                           .session = session,
                           .task = {.job.run = step_over, .loop = shard->loop, .work = work}};
        stream->timer = evtimer_new(loop_base(shard->loop), on_timer, stream);
    }
    if (!stream || !stream->timer || !tsearch(stream, &session->stream_tree, compare)) {
        if (stream && stream->timer)
            event_free(stream->timer);
        free(stream);
        session_send_failure(session, id, CODE(BUSY), "out of memory");
        return NULL;
    }
    if (!session->shortcuts && session->stream_count) /* failing that, the tree serves */
        session->shortcuts = memory_new(SHORTCUTS, sizeof(Stream *), &error);
    if (session->shortcuts)
        session->shortcuts[id % SHORTCUTS] = stream;
    LIST_INSERT_HEAD(&session->streams, stream, link);
    session->stream_count++;
    shard->service->occupants++;
    return stream;
}

Stream *stream_find(const Session *session, uint64_t id)
{
    Stream *likely =
        session->shortcuts ? session->shortcuts[id % SHORTCUTS] : LIST_FIRST(&session->streams);
    if (likely && likely->id == id)
        return likely;
    Stream **node = tfind(&id, &session->stream_tree, compare);
    return node ? *node : NULL;
}

/* The timer is set again only when it fires, which spares each packet of a call the cost. */
void stream_set_expiry(Stream *stream, int64_t steady_ms)
{
    const bool first = !stream->expires_ms;
    stream->expires_ms = steady_ms;
    if (first)
        arm(stream);
}

void stream_close(Stream *stream)
{
    Session *session = stream->session;
    if (!session)
        return;
    unload(stream);
    if (session->shortcuts && session->shortcuts[stream->id % SHORTCUTS] == stream)
        session->shortcuts[stream->id % SHORTCUTS] = NULL;
    tdelete(stream, &session->stream_tree, compare);
    LIST_REMOVE(stream, link);
    session->stream_count--;
    stream->session = NULL;
    stream->abandoned = true;
    evtimer_del(stream->timer);
    if (!stream->busy)
        event_active(stream->timer, EV_TIMEOUT, 0);
    session_notice(session);
}

void stream_fail(Stream *stream, Code code, const char *format, ...)
{
    Session *session = stream->session;
    if (!session)
        return;
    Error why;
    ERROR_FORMAT_REST(&why, format);
    if (code == CODE(UNAUTHENTICATED) || !session->caller.credential.id) {
        session_fail(session, code, "%s", why.message);
        return;
    }
    session_send_failure(session, stream->id, code, why.message);
    stream_close(stream);
}
