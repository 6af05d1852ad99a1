#include "client/lib/connection.h"

#include <errno.h>
#include <string.h>
#include <sys/epoll.h>

#include "common/base/memory.h"

enum {
    READ_BYTES = 4096
};

#define TLS_HINT " (if the daemon uses TLS, so must the client)"

bool frame_append(Buffer *buffer, const Request *request, Error *error)
{
    const size_t size = wire_frame_bytes(&request->base);
    uint8_t *frame = buffer_reserve(buffer, size, error);
    if (!frame)
        return false;
    wire_write_frame(&request->base, frame);
    buffer->end += size;
    return true;
}

static bool queue_hello(Connection *connection, Error *error)
{
    const Settings *settings = connection->settings;
    Timbre__V1__Hello *hello =
        MESSAGE(Hello, hello, .version = WIRE_VERSION, .token = (char *)settings->token,
                .bench = settings->load_test);
    return frame_append(&connection->output, REQUEST(HELLO, .hello = hello), error);
}

static void hang_up(Connection *connection)
{
    /* Closing alone would leave it registered if the program has forked. */
    if (connection->transport.fd >= 0)
        epoll_ctl(connection->epoll_fd, EPOLL_CTL_DEL, connection->transport.fd, NULL);
    transport_close(&connection->transport);
    buffer_release(&connection->input);
    buffer_release(&connection->output);
}

static bool dial(Connection *connection, const struct sockaddr *address, socklen_t address_size)
{
    const Settings *settings = connection->settings;
    Error *error = &connection->failure;
    hang_up(connection);
    connection->heard = false;
    connection->deadline_ms = clock_steady_ms() + settings->connect_timeout_ms;
    if (!transport_open(&connection->transport, address, address_size,
                        settings_use_tls(settings, &connection->server) ? settings->tls : NULL,
                        connection->server.host, error))
        return false;
    struct epoll_event event = {EPOLLIN | EPOLLOUT | EPOLLET, {.ptr = connection}};
    if (epoll_ctl(connection->epoll_fd, EPOLL_CTL_ADD, connection->transport.fd, &event) != 0)
        return error_set(error, "%s", strerror(errno));
    return queue_hello(connection, error);
}

/* Moves on to the next address, if the daemon has not answered and there is one. */
static void fail(Connection *connection)
{
    while (!connection->heard && connection->next_address) {
        const struct addrinfo *address = connection->next_address;
        connection->next_address = address->ai_next;
        if (dial(connection, address->ai_addr, address->ai_addrlen))
            return;
    }
    connection->broken = true;
}

static void start(Connection *connection)
{
    const Endpoint *server = &connection->server;
    if (!*server->host) {
        connection->broken = !dial(connection, (const struct sockaddr *)&server->socket_path,
                                   sizeof server->socket_path);
        return;
    }
    const struct addrinfo hints = {.ai_socktype = SOCK_STREAM, .ai_flags = AI_NUMERICSERV};
    const int code = getaddrinfo(server->host, server->port, &hints, &connection->addresses);
    if (code != 0)
        error_format(&connection->failure, "%s", gai_strerror(code));
    connection->next_address = connection->addresses;
    fail(connection);
}

Connection *connection_new(const Settings *settings, const Endpoint *server, int epoll_fd,
                           Error *error)
{
    Connection *connection = memory_new(1, sizeof *connection, error);
    if (!connection)
        return NULL;
    *connection = (Connection){
        .settings = settings, .server = *server, .epoll_fd = epoll_fd, .transport.fd = -1};
    start(connection);
    return connection;
}

void connection_free(Connection *connection)
{
    hang_up(connection);
    if (connection->addresses)
        freeaddrinfo(connection->addresses);
    free(connection);
}

/* Returns how much it wrote. After the welcome a failure is left for the reading side to find,
 * because the daemon's error message may still be unread. */
static size_t write_some(Connection *connection, const uint8_t *bytes, size_t size)
{
    size_t total = 0;
    for (size_t done = 1; done && total < size; total += done)
        if (!transport_write(&connection->transport, bytes + total, size - total, &done,
                             &connection->failure) &&
            !connection->welcomed) {
            fail(connection);
            return 0;
        }
    if (connection->welcomed && total == size)
        connection->deadline_ms = 0;
    else if (connection->welcomed && (total || !connection->deadline_ms))
        connection->deadline_ms = clock_steady_ms() + connection->settings->timeout_ms;
    return total;
}

void connection_flush(Connection *connection)
{
    Buffer *output = &connection->output;
    if (!connection->broken && buffer_size(output))
        buffer_consume(output, write_some(connection, buffer_front(output), buffer_size(output)));
}

void connection_send(Connection *connection, const uint8_t *frames, size_t size)
{
    if (connection->broken)
        return;
    const size_t done = buffer_size(&connection->output) ? 0 : write_some(connection, frames, size);
    if (done < size)
        connection->broken =
            !buffer_append(&connection->output, frames + done, size - done, &connection->failure);
}

/* A daemon that expects TLS hangs up on a plain hello without a word. */
static void hint_at_tls(Connection *connection)
{
    const Error cause = connection->failure;
    const bool said_hello = buffer_size(&connection->output) == 0;
    if (said_hello && !connection->heard && !connection->transport.session)
        error_format(&connection->failure, "%s" TLS_HINT, cause.message);
}

/* Reads until the input holds `size` bytes; false if it cannot yet. */
static bool fill(Connection *connection, size_t size)
{
    Buffer *input = &connection->input;
    for (size_t done = 1; !connection->broken && done && buffer_size(input) < size;) {
        const size_t wanted = MAX(READ_BYTES, size - buffer_size(input));
        uint8_t *room = buffer_reserve(input, wanted, &connection->failure);
        if (!room ||
            !transport_read(&connection->transport, room, wanted, &done, &connection->failure)) {
            hint_at_tls(connection);
            fail(connection);
            return false;
        }
        input->end += done;
        connection->heard |= done > 0;
    }
    return !connection->broken && buffer_size(input) >= size;
}

static bool decode(Connection *connection, size_t size, Received *received)
{
    const ProtobufCMessageDescriptor *type = &timbre__v1__server_message__descriptor;
    const size_t space_bytes = wire_space_bytes(type, size);
    Error *error = &connection->failure;
    received->space = malloc(space_bytes); /* mostly untouched, so not zeroed */
    if (!received->space)
        return error_set(error, "%s", strerror(errno));
    const uint8_t *bytes = buffer_front(&connection->input) + WIRE_HEADER_BYTES;
    received->message =
        (Reply *)wire_decode(type, bytes, size, received->space, space_bytes, error);
    if (received->message)
        return true;
    free(received->space);
    return error_wrap(error, "its reply cannot be read");
}

bool connection_receive(Connection *connection, Received *received)
{
    if (!fill(connection, WIRE_HEADER_BYTES))
        return false;
    const size_t size = wire_message_bytes(buffer_front(&connection->input));
    if (size > WIRE_MAX_BYTES) {
        connection->broken = true;
        return error_set(&connection->failure, "it does not speak Timbre's protocol%s",
                         connection->transport.session ? "" : TLS_HINT);
    }
    if (!fill(connection, WIRE_HEADER_BYTES + size))
        return false;
    connection->broken = !decode(connection, size, received);
    if (connection->broken)
        return false;
    buffer_consume(&connection->input, WIRE_HEADER_BYTES + size);
    if (received->message->body_case == REPLY(WELCOME) && !connection->welcomed) {
        connection->welcomed = true;
        connection->deadline_ms = 0;
    }
    return true;
}

void connection_time_out(Connection *connection)
{
    const Settings *settings = connection->settings;
    if (connection->welcomed)
        error_format(&connection->failure, "it took no input for %g s", settings->timeout_ms / 1e3);
    else
        error_format(&connection->failure, "no answer in %g s", settings->connect_timeout_ms / 1e3);
    fail(connection);
}
