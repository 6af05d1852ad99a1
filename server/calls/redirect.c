#include "server/calls/redirect.h"

#include "common/base/memory.h"
#include "server/store/call_locations.h"
#include "server/streams/step.h"

typedef struct {
    Task task;
    Service *service;
    SpeakerId call; /* its id, within its tenant */
    bool here;
} Announcement;

static Node own_node(const Service *service)
{
    return (Node){service->config->cluster.address, service->config->cluster.url};
}

static bool write_location(Task *task, Db *db, Error *error)
{
    const Announcement *announcement = (Announcement *)task;
    const Config *config = announcement->service->config;
    const Node node = own_node(announcement->service);
    return announcement->here
               ? call_location_put(db, announcement->call.text, node,
                                   config->limits.call_ms + config->audiosocket.wait_ms, error)
               : call_location_delete(db, announcement->call.text, node, error);
}

static void finish(Job *job)
{
    Announcement *announcement = CONTAINER_OF(job, Announcement, task.job);
    Service *service = announcement->service;
    if (!announcement->task.ok && throttle_pass(&service->failure_throttle))
        log_write(service->log, LEVEL_ERROR, "cannot tell other nodes of a call: %s",
                  announcement->task.error.message);
    free(announcement);
}

void redirect_announce(const Shard *shard, TenantId tenant, const CallId *call, bool here)
{
    Service *service = shard->service;
    Announcement *announcement = store_dialect(service->store)->shared
                                     ? memory_new(1, sizeof *announcement, &(Error){0})
                                     : NULL;
    if (!announcement)
        return;
    *announcement = (Announcement){{.job.run = finish, .loop = shard->loop, .work = write_location},
                                   service,
                                   speaker_id(tenant, call->text),
                                   here};
    scope_add_speaker(&announcement->task.scope,
                      announcement->call.text); /* it locks that name alone */
    store_submit(service->store, LANE_WRITE, &announcement->task);
}

bool redirect_send(Stream *stream, Db *db, const char *call, bool *sent, Error *error)
{
    Node node = {0};
    if (db->sql.dialect->shared &&
        !call_location_find(db, speaker_id(stream->caller.credential.tenant, call).text,
                            own_node(stream->service), &node, error))
        return false;
    if (!(*sent = node.server != NULL))
        return true;
    Error why;
    error_format(&why, "the call's audio is on the node %s", node.server);
    Timbre__V1__Failure failure = {MESSAGE(failure), .code = CODE(ELSEWHERE),
                                   .message = why.message, .server = (char *)node.server,
                                   .url = (char *)node.url};
    metrics_count_failure(&stream->service->metrics, (int)failure.code);
    return stream_reply(stream, REPLY(FAILURE, .failure = &failure), error);
}
