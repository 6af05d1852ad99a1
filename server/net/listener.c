#include "server/net/listener.h"

#include <errno.h>
#include <event2/listener.h>
#include <string.h>
#include <unistd.h>

#include "models/base/memory.h"
#include "server/runtime/clock.h"

enum {
    REST_MS = 50
};

struct Listener {
    struct evconnlistener *socket;
    struct event *rest;
    const Log *log;
    Throttle throttle;
    Accepted accepted;
    void *context;
};

static void on_accept(struct evconnlistener *socket, evutil_socket_t fd, struct sockaddr *from,
                      int size, void *context)
{
    (void)socket;
    const Listener *listener = context;
    Address peer = {.size = (socklen_t)size};
    memcpy(&peer.storage, from, peer.size);
    listener->accepted(listener->context, fd, &peer);
}

static void on_error(struct evconnlistener *socket, void *context)
{
    Listener *listener = context;
    const int failure = errno;
    if (throttle_pass(&listener->throttle))
        log_write(listener->log, LEVEL_WARNING, "cannot accept connections for now: %s",
                  strerror(failure));
    evconnlistener_disable(socket);
    timer_set(listener->rest, clock_steady_ms() + REST_MS);
}

static void on_rested(evutil_socket_t fd, short what, void *context)
{
    (void)fd;
    (void)what;
    evconnlistener_enable(((Listener *)context)->socket);
}

Listener *listener_new(Loop *loop, const Log *log, int fd, Accepted accepted, void *context,
                       Error *error)
{
    Listener *listener = memory_new(1, sizeof *listener, error);
    if (listener) {
        *listener = (Listener){.log = log, .accepted = accepted, .context = context};
        listener->rest = evtimer_new(loop_base(loop), on_rested, listener);
    }
    if (listener && listener->rest && evutil_make_socket_nonblocking(fd) == 0)
        listener->socket = evconnlistener_new(loop_base(loop), on_accept, listener,
                                              LEV_OPT_CLOSE_ON_FREE | LEV_OPT_CLOSE_ON_EXEC, 0, fd);
    if (listener && listener->socket) {
        evconnlistener_set_error_cb(listener->socket, on_error);
        return listener;
    }
    error_format(error, "cannot listen: %s", strerror(errno));
    listener_free(listener);
    close(fd);
    return NULL;
}

void listener_free(Listener *listener)
{
    if (!listener)
        return;
    if (listener->socket)
        evconnlistener_free(listener->socket);
    if (listener->rest)
        event_free(listener->rest);
    free(listener);
}
