/* libevent's HTTP server can neither limit its connections nor end one that drips, and would let
 * strangers take every descriptor. So this reads the one line of a request that matters. */
#include "server/transport/monitor.h"

#include <event2/bufferevent.h>
#include <string.h>
#include <unistd.h>

#include "common/base/clock.h"
#include "common/base/memory.h"
#include "server/operations/exposition.h"
#include "server/transport/listener.h"

enum {
    MAX_VISITS = 24, /* within the descriptors that the daemon reserves */
    HEADER_BYTES = 8192
};

/* One connection, which gets one reply. */
typedef struct {
    Monitor *monitor;
    struct bufferevent *socket; /* NULL while vacant */
    struct event *deadline;
    size_t number;
} Visit;

struct Monitor {
    const Service *service;
    const Health *health;
    Listeners listeners;
    size_t accepted;
    Visit visits[MAX_VISITS];
};

/* libevent would close the descriptor only after the whole burst of connections is accepted. */
static void end(Visit *visit)
{
    if (!visit->socket)
        return;
    const int fd = bufferevent_getfd(visit->socket);
    evtimer_del(visit->deadline);
    bufferevent_setfd(visit->socket, -1);
    bufferevent_free(visit->socket);
    close(fd);
    *visit = (Visit){visit->monitor, .deadline = visit->deadline};
}

static const char *write_check(struct evbuffer *body, const char *problem)
{
    evbuffer_add_printf(body, "%s\n", problem ? problem : "ok");
    return problem ? "503 Service Unavailable" : "200 OK";
}

/* Returns the status. */
static const char *write_body(const Monitor *monitor, const char *path, struct evbuffer *body)
{
    const char *unready = health_why_unready(monitor->health);
    if (strcmp(path, "/healthz") == 0)
        return write_check(body, health_why_stuck(monitor->health));
    if (strcmp(path, "/readyz") == 0)
        return write_check(body, unready);
    if (strcmp(path, "/metrics") == 0) {
        exposition_write(monitor->service, !unready, body);
        return "200 OK";
    }
    evbuffer_add_printf(body, "there are /metrics, /healthz and /readyz\n");
    return "404 Not Found";
}

static void answer(Visit *visit, const char *request, struct evbuffer *body)
{
    char method[8] = "", path[64] = "";
    const bool parsed = sscanf(request, "%7s %63[^ ?\r\n]", method, path) == 2;
    const bool gets = strcmp(method, "GET") == 0;
    const char *status = parsed && (gets || strcmp(method, "HEAD") == 0)
                             ? write_body(visit->monitor, path, body)
                             : "400 Bad Request";
    struct evbuffer *output = bufferevent_get_output(visit->socket);
    evbuffer_add_printf(output,
                        "HTTP/1.1 %s\r\nContent-Type: text/plain; version=0.0.4; charset=utf-8\r\n"
                        "Content-Length: %zu\r\nConnection: close\r\n\r\n",
                        status, evbuffer_get_length(body));
    if (gets)
        evbuffer_add_buffer(output, body);
    bufferevent_disable(visit->socket, EV_READ);
}

static void on_read(struct bufferevent *socket, void *visit)
{
    char request[HEADER_BYTES + 1] = "";
    const ssize_t size = evbuffer_copyout(bufferevent_get_input(socket), request, HEADER_BYTES);
    const bool whole = strstr(request, "\n\r\n") || strstr(request, "\n\n");
    if (!whole && size < HEADER_BYTES)
        return;
    struct evbuffer *body = evbuffer_new();
    if (!body) {
        end(visit);
        return;
    }
    answer(visit, whole ? request : "", body);
    evbuffer_free(body);
}

static void on_written(struct bufferevent *socket, void *visit)
{
    (void)socket;
    end(visit);
}

static void on_event(struct bufferevent *socket, short what, void *visit)
{
    (void)socket;
    (void)what;
    end(visit);
}

static void on_deadline(evutil_socket_t fd, short what, void *visit)
{
    (void)fd;
    (void)what;
    end(visit);
}

/* The oldest makes way, so that silent sockets cannot keep a health check out. */
static void accept_visit(void *context, int fd, const Address *peer)
{
    (void)peer;
    Monitor *monitor = context;
    Visit *visit = monitor->visits;
    for (Visit *other = visit; other < monitor->visits + MAX_VISITS; other++)
        if (other->number < visit->number)
            visit = other;
    end(visit);
    visit->socket = bufferevent_socket_new(loop_base(monitor->listeners.loop), fd, 0);
    if (!visit->socket) {
        close(fd);
        return;
    }
    visit->number = ++monitor->accepted;
    bufferevent_setcb(visit->socket, on_read, on_written, on_event, visit);
    bufferevent_enable(visit->socket, EV_READ);
    timer_set(visit->deadline, clock_steady_ms() + monitor->service->config->limits.handshake_ms);
}

Monitor *monitor_new(const Service *service, const Health *health, Loop *loop, Error *error)
{
    Monitor *monitor = memory_new(1, sizeof *monitor, error);
    if (!monitor)
        return NULL;
    *monitor = (Monitor){.service = service,
                         .health = health,
                         .listeners = {loop, service->log, accept_visit, .context = monitor}};
    for (Visit *visit = monitor->visits; visit < monitor->visits + MAX_VISITS; visit++) {
        *visit = (Visit){monitor, .deadline = evtimer_new(loop_base(loop), on_deadline, visit)};
        if (!visit->deadline) {
            error_format(error, "out of memory");
            monitor_free(monitor);
            return NULL;
        }
    }
    return monitor;
}

void monitor_free(Monitor *monitor)
{
    if (!monitor)
        return;
    listeners_close(&monitor->listeners);
    for (size_t i = 0; i < MAX_VISITS && monitor->visits[i].deadline; i++) {
        end(&monitor->visits[i]);
        event_free(monitor->visits[i].deadline);
    }
    free(monitor);
}

bool monitor_adopt(Monitor *monitor, int fd, Error *error)
{
    const Log *log = monitor->service->log;
    Address address;
    if (!listeners_add(&monitor->listeners, fd, &address, error))
        return false;
    log_write(log, LEVEL_INFO, "serving metrics on %s", address_text(&address).text);
    return true;
}
