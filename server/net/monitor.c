#include "server/net/monitor.h"

#include <event2/http.h>
#include <event2/listener.h>
#include <string.h>
#include <unistd.h>

#include "models/base/memory.h"
#include "server/net/address.h"
#include "server/service/exposition.h"

enum {
    HEADER_BYTES = 8192,
    IDLE_SECONDS = 5,
    REST_US = 100 * 1000
};

struct Monitor {
    const Service *service;
    const Health *health;
    Loop *loop;
    struct evhttp *http;
};

/* One request to a connection, so that none can queue replies that it never reads. */
static void reply(struct evhttp_request *request, int status, const char *text)
{
    struct evkeyvalq *headers = evhttp_request_get_output_headers(request);
    evhttp_add_header(headers, "Content-Type", "text/plain; version=0.0.4; charset=utf-8");
    evhttp_add_header(headers, "Connection", "close");
    struct evbuffer *body = evhttp_request_get_output_buffer(request);
    if (text)
        evbuffer_add_printf(body, "%s\n", text);
    if (evhttp_request_get_command(request) == EVHTTP_REQ_HEAD)
        evbuffer_drain(body, SIZE_MAX);
    evhttp_send_reply(request, status, NULL, NULL);
}

static void reply_with_check(struct evhttp_request *request, const char *problem)
{
    reply(request, problem ? HTTP_SERVUNAVAIL : HTTP_OK, problem ? problem : "ok");
}

static void serve(struct evhttp_request *request, void *context)
{
    const Monitor *monitor = context;
    const char *path = evhttp_uri_get_path(evhttp_request_get_evhttp_uri(request));
    const char *unready = health_why_unready(monitor->health);
    if (path && strcmp(path, "/metrics") == 0) {
        exposition_write(monitor->service, !unready, evhttp_request_get_output_buffer(request));
        reply(request, HTTP_OK, NULL);
    } else if (path && strcmp(path, "/healthz") == 0) {
        reply_with_check(request, health_why_stuck(monitor->health));
    } else if (path && strcmp(path, "/readyz") == 0) {
        reply_with_check(request, unready);
    } else {
        reply(request, HTTP_NOTFOUND, "there are /metrics, /healthz and /readyz");
    }
}

Monitor *monitor_new(const Service *service, const Health *health, Loop *loop, Error *error)
{
    Monitor *monitor = memory_new(1, sizeof *monitor, error);
    if (!monitor)
        return NULL;
    *monitor = (Monitor){service, health, loop, evhttp_new(loop_base(loop))};
    if (!monitor->http) {
        error_format(error, "out of memory");
        free(monitor);
        return NULL;
    }
    evhttp_set_max_headers_size(monitor->http, HEADER_BYTES);
    evhttp_set_max_body_size(monitor->http, 0);
    evhttp_set_timeout(monitor->http, IDLE_SECONDS);
    evhttp_set_allowed_methods(monitor->http, EVHTTP_REQ_GET | EVHTTP_REQ_HEAD);
    evhttp_set_gencb(monitor->http, serve, monitor);
    return monitor;
}

void monitor_free(Monitor *monitor)
{
    if (monitor)
        evhttp_free(monitor->http);
    free(monitor);
}

static void on_rested(evutil_socket_t fd, short what, void *listener)
{
    (void)fd;
    (void)what;
    evconnlistener_enable(listener);
}

/* Out of descriptors, the listener would spin. */
static void on_accept_error(struct evconnlistener *listener, void *context)
{
    (void)context;
    if (event_base_once(evconnlistener_get_base(listener), -1, EV_TIMEOUT, on_rested, listener,
                        &(struct timeval){0, REST_US}) == 0)
        evconnlistener_disable(listener);
}

bool monitor_adopt(Monitor *monitor, int fd, Error *error)
{
    Address address;
    if (!address_of_socket(fd, &address, error)) {
        close(fd);
        return false;
    }
    evutil_make_socket_nonblocking(fd);
    struct evhttp_bound_socket *bound = evhttp_accept_socket_with_handle(monitor->http, fd);
    if (!bound) {
        close(fd);
        return error_set(error, "cannot listen on %s", address_text(&address).text);
    }
    evconnlistener_set_error_cb(evhttp_bound_socket_get_listener(bound), on_accept_error);
    log_write(monitor->service->log, LEVEL_INFO, "serving metrics on %s",
              address_text(&address).text);
    return true;
}
