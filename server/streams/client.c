#include "server/streams/client.h"

void client_send(Client *client, uint64_t stream, Reply *reply)
{
    reply->stream = stream;
    client->hooks->send(client, reply);
}

void client_send_failure(Client *client, uint64_t stream, Code code, const char *message)
{
    Service *service = client->shard->service;
    char text[sizeof(Error)]; /* a message that was cut short may end inside a character */
    snprintf(text, sizeof text, "%.*s", (int)wire_text_span(message), message);
    Timbre__V1__Failure failure = {
        MESSAGE(failure),          .code = code,
        .message = text,           .retryable = code == CODE(BUSY) || code == CODE(UNAVAILABLE),
        .closing = client->closed,
    };
    metrics_count_failure(&service->metrics, (int)code);
    log_write(service->log, LEVEL_DEBUG, "refused a request: %s",
              wire_label(&timbre__v1__code__descriptor, (int)code).text);
    client_send(client, stream, REPLY(FAILURE, .failure = &failure));
}
