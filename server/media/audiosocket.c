#include "server/media/audiosocket.h"

#include <semaphore.h>
#include <unistd.h>

#include "common/base/memory.h"
#include "server/calls/switchboard.h"
#include "server/media/allow_list.h"
#include "server/media/pbx_call.h"
#include "server/transport/listener.h"

struct AudioSocket {
    Service *service;
    AllowList allowed;
    Listeners listeners;
    size_t accepted;
    Trunk trunks[];
};

typedef struct {
    Job job;
    Trunk *trunk;
    sem_t over;
} Clearing;

static bool read_allow_list(const Config *config, AllowList *allowed, Error *error)
{
    return allow_list_parse(config->audiosocket.allow, allowed, error) ||
           error_wrap(error, "audiosocket.allow");
}

bool audiosocket_check(const Config *config, const Address *address, Error *error)
{
    AllowList allowed;
    return read_allow_list(config, &allowed, error) &&
           (allowed.count || address_is_local(address) ||
            error_set(error,
                      "%s is beyond loopback, and AudioSocket has no authentication: list the "
                      "PBX's addresses in audiosocket.allow",
                      address_text(address).text));
}

static void accept_call(void *context, int fd, const Address *peer)
{
    AudioSocket *audiosocket = context;
    const size_t threads = (size_t)audiosocket->service->config->threads;
    Trunk *trunk = &audiosocket->trunks[audiosocket->accepted++ % threads];
    if (allow_list_allows(&audiosocket->allowed, peer))
        pbx_call_start(trunk, fd, peer);
    else
        pbx_call_refuse(trunk, fd, peer, PBX_CAUSE_FORBIDDEN, "it is not in audiosocket.allow");
}

AudioSocket *audiosocket_new(Service *service, Loop *loop, Error *error)
{
    const size_t threads = (size_t)service->config->threads;
    AudioSocket *audiosocket = memory_new(1, sizeof *audiosocket + threads * sizeof(Trunk), error);
    if (!audiosocket)
        return NULL;
    audiosocket->service = service;
    audiosocket->listeners = (Listeners){loop, service->log, accept_call, .context = audiosocket};
    for (size_t i = 0; i < threads; i++)
        audiosocket->trunks[i].shard = &service->shards[i];
    if (read_allow_list(service->config, &audiosocket->allowed, error) &&
        (service->switchboard = switchboard_new(error)))
        return audiosocket;
    free(audiosocket);
    return NULL;
}

static void clear(Job *job)
{
    Clearing *clearing = CONTAINER_OF(job, Clearing, job);
    trunk_clear(clearing->trunk);
    sem_post(&clearing->over);
}

void audiosocket_free(AudioSocket *audiosocket)
{
    if (!audiosocket)
        return;
    Service *service = audiosocket->service;
    listeners_close(&audiosocket->listeners);
    for (int64_t i = 0; i < service->config->threads; i++) {
        Clearing clearing = {.job.run = clear, .trunk = &audiosocket->trunks[i]};
        sem_init(&clearing.over, 0, 0);
        loop_post(service->shards[i].loop, &clearing.job);
        TEMP_FAILURE_RETRY(sem_wait(&clearing.over));
        sem_destroy(&clearing.over);
    }
    switchboard_free(service->switchboard);
    service->switchboard = NULL;
    free(audiosocket);
}

bool audiosocket_adopt(AudioSocket *audiosocket, int fd, Error *error)
{
    const Service *service = audiosocket->service;
    Address address;
    if (!listeners_add(&audiosocket->listeners, fd, &address, error) ||
        !audiosocket_check(service->config, &address, error))
        return false;
    log_write(service->log, LEVEL_INFO, "taking AudioSocket calls on %s",
              address_text(&address).text);
    return true;
}

void audiosocket_drain(AudioSocket *audiosocket)
{
    if (audiosocket && !switchboard_awaits(audiosocket->service->switchboard))
        listeners_close(&audiosocket->listeners);
}
