#include "server/transport/monitor.h"

#include <string.h>

#include "common/base/memory.h"
#include "server/operations/exposition.h"
#include "server/operations/health.h"

enum {
    HEADER_BYTES = 8192
};

static const char *write_check(struct evbuffer *body, const char *problem)
{
    evbuffer_add_printf(body, "%s\n", problem ? problem : "ok");
    return problem ? "503 Service Unavailable" : "200 OK";
}

/* Returns the status. */
static const char *write_body(const ConnectionPool *pool, const char *path, struct evbuffer *body)
{
    const char *unready = health_why_unready(pool->context);
    if (strcmp(path, "/healthz") == 0)
        return write_check(body, health_why_stuck(pool->context));
    if (strcmp(path, "/readyz") == 0)
        return write_check(body, unready);
    if (strcmp(path, "/metrics") == 0) {
        exposition_write(pool->service, !unready, body);
        return "200 OK";
    }
    evbuffer_add_printf(body, "there are /metrics, /healthz and /readyz\n");
    return "404 Not Found";
}

static void answer(Connection *connection, const char *request, struct evbuffer *body)
{
    char method[8] = "", path[64] = "", head[256];
    const bool parsed = sscanf(request, "%7s %63[^ ?\r\n]", method, path) == 2;
    const bool gets = strcmp(method, "GET") == 0;
    const char *status = parsed && (gets || strcmp(method, "HEAD") == 0)
                             ? write_body(connection->pool, path, body)
                             : "400 Bad Request";
    snprintf(head, sizeof head,
             "HTTP/1.1 %s\r\nContent-Type: text/plain; version=0.0.4; charset=utf-8\r\n"
             "Content-Length: %zu\r\nConnection: close\r\n\r\n",
             status, evbuffer_get_length(body));
    connection_send(connection, (Span){(uint8_t *)head, strlen(head)});
    if (gets)
        connection_send(connection, (Span){evbuffer_pullup(body, -1), evbuffer_get_length(body)});
}

static bool receive(Connection *connection, Span *input)
{
    char request[HEADER_BYTES + 1] = "";
    if (input->size)
        memcpy(request, input->bytes, MIN(input->size, HEADER_BYTES));
    const bool whole = strstr(request, "\n\r\n") || strstr(request, "\n\n");
    if (!whole && input->size < HEADER_BYTES)
        return true;
    struct evbuffer *body = evbuffer_new();
    if (body) {
        answer(connection, whole ? request : "", body);
        evbuffer_free(body);
    }
    connection_close(connection);
    return false;
}

static void fail(Connection *connection, Code code, const char *why)
{
    (void)code;
    (void)why;
    connection_close(connection);
}

const Protocol MONITOR_PROTOCOL = {sizeof(Connection), .receive = receive,
                                   .end_input = connection_close, .fail = fail};
