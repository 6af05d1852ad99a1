/* Making and freeing clients. */
#include <errno.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/timerfd.h>
#include <unistd.h>

#include "client/lib/failure.h"
#include "client/lib/state.h"
#include "common/base/memory.h"

const char *timbre_version(void)
{
    return TIMBRE_VERSION;
}

/* Takes over the settings, even on failure. */
static TimbreClient *create(Settings *settings, TimbreError *failure)
{
    Error error;
    TimbreClient *client = memory_new(1, sizeof *client, &error);
    if (!client) {
        settings_release(settings);
        failure_set(failure, TIMBRE_ERROR_SYSTEM, error.message);
        return NULL;
    }
    client->settings = settings;
    TAILQ_INIT(&client->calls);
    TAILQ_INIT(&client->updates);
    client->epoll_fd = epoll_create1(EPOLL_CLOEXEC);
    client->timer_fd = timerfd_create(CLOCK_MONOTONIC, TFD_NONBLOCK | TFD_CLOEXEC);
    if (client->epoll_fd >= 0 && client->timer_fd >= 0 &&
        epoll_ctl(client->epoll_fd, EPOLL_CTL_ADD, client->timer_fd,
                  &(struct epoll_event){.events = EPOLLIN | EPOLLET}) == 0)
        return client;
    failure_set(failure, TIMBRE_ERROR_SYSTEM, strerror(errno));
    timbre_client_free(client);
    return NULL;
}

TimbreClient *timbre_client_new(const TimbreOptions *options, TimbreError *error)
{
    if (!CHECK_RESERVED(options, error))
        return NULL;
    Error cause;
    Settings *settings = settings_new(options, &cause);
    if (settings)
        return create(settings, error);
    failure_set(error, TIMBRE_ERROR_INVALID, cause.message);
    return NULL;
}

TimbreClient *timbre_client_clone(const TimbreClient *client, TimbreError *error)
{
    return create(settings_share(client->settings), error);
}

void timbre_client_free(TimbreClient *client)
{
    if (!client)
        return;
    for (TimbreCall *call = TAILQ_FIRST(&client->calls), *next; call; call = next) {
        next = TAILQ_NEXT(call, link);
        timbre_call_free(call);
    }
    for (Connection *each = LIST_FIRST(&client->connections), *next; each; each = next) {
        next = LIST_NEXT(each, link);
        connection_free(each);
    }
    close(client->timer_fd);
    close(client->epoll_fd);
    settings_release(client->settings);
    free(client);
}
