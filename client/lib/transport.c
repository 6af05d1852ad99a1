#include "client/lib/transport.h"

#include <errno.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <openssl/err.h>
#include <openssl/ssl.h>
#include <string.h>
#include <unistd.h>

#include "common/base/memory.h"

/* The probes notice a dead machine while a call is silent, as an AudioSocket call is. */
static void tune_tcp(int fd)
{
    static const struct {
        int level, name, value;
    } OPTIONS[] = {
        {IPPROTO_TCP, TCP_NODELAY, 1},   {SOL_SOCKET, SO_KEEPALIVE, 1},
        {IPPROTO_TCP, TCP_KEEPIDLE, 15}, {IPPROTO_TCP, TCP_KEEPINTVL, 5},
        {IPPROTO_TCP, TCP_KEEPCNT, 3},   {IPPROTO_TCP, TCP_USER_TIMEOUT, 30000},
    };
    for (size_t i = 0; i < COUNT_OF(OPTIONS); i++)
        setsockopt(fd, OPTIONS[i].level, OPTIONS[i].name, &OPTIONS[i].value, sizeof(int));
}

bool transport_open(Transport *transport, const struct sockaddr *address, socklen_t address_size,
                    const Tls *tls, const char *host, Error *error)
{
    *transport = (Transport){
        .fd = socket(address->sa_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0)};
    if (transport->fd < 0 ||
        (connect(transport->fd, address, address_size) != 0 && errno != EINPROGRESS))
        return error_set(error, "%s", strerror(errno));
    if (address->sa_family != AF_UNIX)
        tune_tcp(transport->fd);
    if (tls)
        transport->session = tls_session_new(tls, &transport->fd, host, error);
    return !tls || transport->session;
}

void transport_close(Transport *transport)
{
    if (transport->session) {
        if (SSL_is_init_finished(transport->session))
            SSL_shutdown(transport->session);
        SSL_free(transport->session);
        ERR_clear_error();
    }
    if (transport->fd >= 0)
        close(transport->fd);
    *transport = (Transport){.fd = -1};
}

static bool settle_plain(ssize_t moved, size_t *done, Error *error)
{
    *done = (size_t)MAX(moved, 0);
    if (moved > 0 || (moved < 0 && errno == EAGAIN))
        return true;
    return error_set(error, "%s", moved ? strerror(errno) : "the connection was closed");
}

static bool settle_tls(SSL *session, int outcome, size_t *done, Error *error)
{
    const int cause = SSL_get_error(session, outcome);
    if (cause == SSL_ERROR_NONE)
        return true;
    *done = 0;
    if (cause == SSL_ERROR_WANT_READ || cause == SSL_ERROR_WANT_WRITE)
        return true;
    SSL_set_quiet_shutdown(session, 1);
    if (cause == SSL_ERROR_SYSCALL && errno)
        return error_set(error, "%s", strerror(errno));
    return tls_explain(session, error);
}

static void forget_errors(void)
{
    ERR_clear_error();
    errno = 0;
}

bool transport_read(Transport *transport, void *bytes, size_t size, size_t *done, Error *error)
{
    SSL *session = transport->session;
    if (!session)
        return settle_plain(recv(transport->fd, bytes, size, 0), done, error);
    forget_errors();
    return settle_tls(session, SSL_read_ex(session, bytes, size, done), done, error);
}

bool transport_write(Transport *transport, const void *bytes, size_t size, size_t *done,
                     Error *error)
{
    SSL *session = transport->session;
    if (!session)
        return settle_plain(send(transport->fd, bytes, size, MSG_NOSIGNAL), done, error);
    forget_errors();
    return settle_tls(session, SSL_write_ex(session, bytes, size, done), done, error);
}
