#include "server/transport/http/monitor.h"

#include "server/operations/exposition.h"
#include "server/operations/health.h"
#include "server/transport/http/http.h"

static HttpStatus write_check(struct evbuffer *body, const char *problem)
{
    evbuffer_add_printf(body, "%s\n", problem ? problem : "ok");
    return problem ? HTTP_STATUS_SERVICE_UNAVAILABLE : HTTP_STATUS_OK;
}

static HttpStatus write_body(const Http *http, struct evbuffer *body)
{
    const ConnectionPool *pool = http->connection.pool;
    const char *unready = health_why_unready(pool->context);
    if (http->parser.method != HTTP_GET && http->parser.method != HTTP_HEAD)
        return HTTP_STATUS_BAD_REQUEST;
    if (http_path_is(http, "/healthz"))
        return write_check(body, health_why_stuck(pool->context));
    if (http_path_is(http, "/readyz"))
        return write_check(body, unready);
    if (http_path_is(http, "/metrics")) {
        exposition_write(pool->service, !unready, body);
        return HTTP_STATUS_OK;
    }
    evbuffer_add_printf(body, "there are /metrics, /healthz and /readyz\n");
    return HTTP_STATUS_NOT_FOUND;
}

static void answer(Http *http)
{
    struct evbuffer *body = evbuffer_new();
    if (!body) {
        http_fail(&http->connection, CODE(BUSY), "out of memory");
        return;
    }
    const HttpStatus status = write_body(http, body);
    http_respond(http, status, "text/plain; version=0.0.4; charset=utf-8",
                 (Span){evbuffer_pullup(body, -1), evbuffer_get_length(body)}, "");
    evbuffer_free(body);
}

static bool start(Connection *connection)
{
    static const HttpHandler HANDLER = {.head = answer};
    http_start((Http *)connection, &HANDLER);
    return true;
}

const Protocol MONITOR_PROTOCOL = {sizeof(Http), .start = start, .receive = http_receive,
                                   .end_input = connection_close, .fail = http_fail};
