#include "server/transport/listener.h"

#include <errno.h>
#include <event2/listener.h>
#include <netinet/tcp.h>
#include <string.h>
#include <unistd.h>

#include "common/base/clock.h"
#include "common/base/memory.h"

enum {
    PAUSE_MS = 50
};

typedef struct Listener {
    Listeners *all;
    struct Listener *older;
    struct evconnlistener *socket;
    struct event *resume;
    Throttle throttle;
} Listener;

/* A call may be silent for as long as it is on hold, so TCP's keep-alive finds a dead peer: within
 * two minutes. */
static void set_tcp_options(int fd)
{
    static const int OPTIONS[][3] = {{IPPROTO_TCP, TCP_NODELAY, 1},
                                     {SOL_SOCKET, SO_KEEPALIVE, 1},
                                     {IPPROTO_TCP, TCP_KEEPIDLE, 60},
                                     {IPPROTO_TCP, TCP_KEEPINTVL, 10},
                                     {IPPROTO_TCP, TCP_KEEPCNT, 6}};
    for (size_t i = 0; i < COUNT_OF(OPTIONS); i++)
        setsockopt(fd, OPTIONS[i][0], OPTIONS[i][1], &OPTIONS[i][2], sizeof(int));
}

static void on_accept(struct evconnlistener *socket, evutil_socket_t fd, struct sockaddr *from,
                      int size, void *context)
{
    (void)socket;
    Listeners *all = ((Listener *)context)->all;
    Address peer = {.size = (socklen_t)size};
    memcpy(&peer.storage, from, peer.size);
    const bool tcp = from->sa_family != AF_UNIX, secure = tcp && all->tls;
    if (tcp)
        set_tcp_options(fd);
    SSL *tls = secure ? tls_accept(all->tls) : NULL;
    if (secure && !tls)
        close(fd);
    else
        connection_start(&all->pools[all->accepted++ % all->pool_count], fd, &peer, tls);
}

static void on_error(struct evconnlistener *socket, void *context)
{
    Listener *listener = context;
    const int failure = errno;
    if (throttle_pass(&listener->throttle))
        log_write(listener->all->pools->service->log, LEVEL_WARNING,
                  "cannot accept connections for now: %s", strerror(failure));
    evconnlistener_disable(socket);
    timer_set(listener->resume, clock_steady_ms() + PAUSE_MS);
}

static void on_resume(evutil_socket_t fd, short what, void *context)
{
    (void)fd;
    (void)what;
    evconnlistener_enable(((Listener *)context)->socket);
}

static bool start(Listener *listener, int fd, Error *error)
{
    struct event_base *base = loop_base(listener->all->loop);
    listener->resume = evtimer_new(base, on_resume, listener);
    if (listener->resume && evutil_make_socket_nonblocking(fd) == 0)
        listener->socket = evconnlistener_new(base, on_accept, listener,
                                              LEV_OPT_CLOSE_ON_FREE | LEV_OPT_CLOSE_ON_EXEC, 0, fd);
    if (!listener->socket)
        return error_set(error, "cannot listen: %s", strerror(errno));
    evconnlistener_set_error_cb(listener->socket, on_error);
    return true;
}

bool listeners_add(Listeners *listeners, int fd, Address *address, Error *error)
{
    Listener *listener =
        address_of_socket(fd, address, error) ? memory_new(1, sizeof *listener, error) : NULL;
    if (listener) {
        *listener = (Listener){.all = listeners, .older = listeners->newest};
        listeners->newest = listener;
    }
    if (listener && start(listener, fd, error))
        return true;
    close(fd);
    return false;
}

void listeners_close(Listeners *listeners)
{
    while (listeners->newest) {
        Listener *listener = listeners->newest;
        listeners->newest = listener->older;
        if (listener->socket)
            evconnlistener_free(listener->socket);
        if (listener->resume)
            event_free(listener->resume);
        free(listener);
    }
}
