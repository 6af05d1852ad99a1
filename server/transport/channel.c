/* TLS is a filter between two memory buffers and never sees the socket. So it never waits to write,
 * and holds back nothing that could have been read. */
#include "server/transport/channel.h"

#include <errno.h>
#include <openssl/err.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#include "common/base/memory.h"

enum {
    READ_BYTES = 16384,
    RECORD_BYTES = SSL3_RT_MAX_PLAIN_LENGTH
};

/* For output that is lost: the peer must not wait for it. */
static void break_off(const Channel *channel)
{
    shutdown(channel->fd, SHUT_RDWR);
}

static void queue(Channel *channel, const void *bytes, size_t size)
{
    if (evbuffer_add(channel->output, bytes, size) != 0) {
        break_off(channel);
        return;
    }
    if (!channel->unsent_bytes)
        event_active(channel->writable, EV_WRITE, 0);
    channel->unsent_bytes += size;
}

static void queue_records(Channel *channel)
{
    BIO *records = SSL_get_wbio(channel->tls);
    uint8_t bytes[READ_BYTES];
    while (BIO_pending(records) > 0)
        queue(channel, bytes, (size_t)BIO_read(records, bytes, sizeof bytes));
}

/* False if the socket has failed. */
static bool flush(Channel *channel)
{
    if (channel->unsent_bytes && evbuffer_write(channel->output, channel->fd) < 0)
        return errno == EAGAIN || errno == EINTR;
    channel->unsent_bytes = evbuffer_get_length(channel->output);
    return true;
}

static void on_writable(evutil_socket_t fd, short what, void *context)
{
    (void)fd;
    (void)what;
    Channel *channel = context;
    if (!flush(channel) || (channel->unsent_bytes && event_add(channel->writable, NULL) != 0))
        channel->handlers->broken(channel, NULL);
    else if (!channel->unsent_bytes)
        channel->handlers->drained(channel);
}

static void end_input(Channel *channel)
{
    channel->at_end = true;
    event_del(channel->readable);
}

/* Returns the outcome of the last read, as SSL_get_error does. */
static int decrypt(SSL *tls, Span records, uint8_t *plain, size_t room, size_t *size)
{
    BIO *input = SSL_get_rbio(tls);
    if (BIO_write(input, records.bytes, (int)records.size) <= 0)
        return SSL_ERROR_SYSCALL;
    do {
        const int got = SSL_read(tls, plain + *size, (int)(room - *size));
        if (got <= 0)
            return SSL_get_error(tls, got);
        *size += (size_t)got;
    } while (BIO_pending(input) > 0);
    return SSL_ERROR_NONE;
}

static void receive_records(Channel *channel, Span records)
{
    uint8_t plain[READ_BYTES + RECORD_BYTES]; /* they may finish a record begun earlier */
    size_t size = 0;
    const int outcome = decrypt(channel->tls, records, plain, sizeof plain, &size);
    channel->secured = channel->secured || SSL_is_init_finished(channel->tls);
    queue_records(channel);
    if (outcome == SSL_ERROR_ZERO_RETURN)
        end_input(channel);
    if (outcome == SSL_ERROR_NONE || outcome == SSL_ERROR_WANT_READ || channel->at_end) {
        channel->handlers->received(channel, (Span){plain, size});
    } else {
        const char *reason = ERR_reason_error_string(ERR_get_error());
        ERR_clear_error();
        channel->handlers->broken(channel, reason);
    }
    explicit_bzero(plain, size);
}

/* One read of a few kilobytes, so that a flood on one socket delays no other. */
static void on_readable(evutil_socket_t fd, short what, void *context)
{
    (void)what;
    Channel *channel = context;
    if (channel->footprint)
        footprint_fetch(channel->footprint);
    uint8_t bytes[READ_BYTES];
    const ssize_t got = recv(fd, bytes, sizeof bytes, 0);
    if (got > 0) {
        loop_note_read(channel->loop, got == sizeof bytes);
        (channel->tls ? receive_records : channel->handlers->received)(channel,
                                                                       (Span){bytes, (size_t)got});
        explicit_bzero(bytes, (size_t)got);
    } else if (got == 0) {
        end_input(channel);
        channel->handlers->received(channel, (Span){0});
    } else if (errno != EAGAIN && errno != EINTR) {
        channel->handlers->broken(channel, NULL);
    }
}

static bool start_tls(SSL *tls)
{
    SSL_set_bio(tls, BIO_new(BIO_s_mem()), BIO_new(BIO_s_mem()));
    SSL_set_accept_state(tls);
    return SSL_get_rbio(tls) && SSL_get_wbio(tls);
}

bool channel_open(Channel *channel, Loop *loop)
{
    struct event_base *base = loop_base(loop);
    channel->loop = loop;
    channel->readable = event_new(base, channel->fd, EV_READ | EV_PERSIST, on_readable, channel);
    channel->writable = event_new(base, channel->fd, EV_WRITE, on_writable, channel);
    channel->output = evbuffer_new();
    return channel->readable && channel->writable && channel->output &&
           (!channel->tls || start_tls(channel->tls)) && event_add(channel->readable, NULL) == 0;
}

void channel_close(Channel *channel)
{
    flush(channel);
    if (channel->readable)
        event_free(channel->readable);
    if (channel->writable)
        event_free(channel->writable);
    if (channel->output)
        evbuffer_free(channel->output);
    SSL_free(channel->tls);
    close(channel->fd);
}

void channel_pause(Channel *channel, bool paused)
{
    if (paused == channel->paused || channel->at_end)
        return;
    channel->paused = paused;
    if (paused)
        event_del(channel->readable);
    else
        event_add(channel->readable, NULL);
}

void channel_send(Channel *channel, Span bytes)
{
    if (!channel->tls) {
        queue(channel, bytes.bytes, bytes.size);
        return;
    }
    for (size_t done = 0; channel->secured && done < bytes.size; done += RECORD_BYTES) {
        if (SSL_write(channel->tls, bytes.bytes + done,
                      (int)MIN(bytes.size - done, RECORD_BYTES)) <= 0) {
            ERR_clear_error();
            break_off(channel);
            return;
        }
        queue_records(channel);
    }
}

void channel_shut(Channel *channel)
{
    if (channel->secured) {
        SSL_shutdown(channel->tls);
        ERR_clear_error();
        queue_records(channel);
        flush(channel);
    }
    shutdown(channel->fd, SHUT_WR);
}
