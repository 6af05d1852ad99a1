#include "server/transport/address.h"

#include <errno.h>
#include <limits.h>
#include <netdb.h>
#include <netinet/in.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

#include "common/settings/endpoint.h"

static const char *unix_path(const Address *address)
{
    return ((const struct sockaddr_un *)&address->storage)->sun_path;
}

static bool resolve(const Endpoint *endpoint, Address *address, Error *error)
{
    *address = (Address){.size = sizeof endpoint->socket_path};
    if (!*endpoint->host) {
        memcpy(&address->storage, &endpoint->socket_path, address->size);
        return true;
    }
    const struct addrinfo hints = {.ai_socktype = SOCK_STREAM, .ai_flags = AI_NUMERICSERV};
    struct addrinfo *found;
    const int failure = getaddrinfo(endpoint->host, endpoint->port, &hints, &found);
    if (failure)
        return error_set(error, "\"%s\": %s", endpoint->name, gai_strerror(failure));
    address->size = found->ai_addrlen;
    memcpy(&address->storage, found->ai_addr, found->ai_addrlen);
    freeaddrinfo(found);
    return true;
}

bool addresses_parse(const char *text, Address addresses[ADDRESSES_MAX], size_t *count,
                     Error *error)
{
    Endpoint endpoints[ADDRESSES_MAX];
    bool sound = endpoints_parse(text, NULL, endpoints, ADDRESSES_MAX, count, error);
    for (size_t i = 0; sound && i < *count; i++)
        sound = resolve(&endpoints[i], &addresses[i], error);
    return sound;
}

bool address_of_socket(int fd, Address *address, Error *error)
{
    *address = (Address){.size = sizeof address->storage};
    return getsockname(fd, (struct sockaddr *)&address->storage, &address->size) == 0 ||
           error_set(error, "descriptor %d: %s", fd, strerror(errno));
}

bool address_is_local(const Address *address)
{
    const void *storage = &address->storage;
    if (address->storage.ss_family == AF_INET)
        return ntohl(((const struct sockaddr_in *)storage)->sin_addr.s_addr) >> 24 ==
               IN_LOOPBACKNET;
    if (address->storage.ss_family == AF_INET6)
        return IN6_IS_ADDR_LOOPBACK(&((const struct sockaddr_in6 *)storage)->sin6_addr);
    return address->storage.ss_family == AF_UNIX;
}

AddressText address_text(const Address *address)
{
    AddressText out;
    char host[INET6_ADDRSTRLEN + 16] = "?", port[8] = "?";
    if (address->storage.ss_family == AF_UNIX) {
        snprintf(out.text, sizeof out.text, "unix:%s", unix_path(address));
        return out;
    }
    getnameinfo((const struct sockaddr *)&address->storage, address->size, host, sizeof host, port,
                sizeof port, NI_NUMERICHOST | NI_NUMERICSERV);
    snprintf(out.text, sizeof out.text, strchr(host, ':') ? "[%s]:%s" : "%s:%s", host, port);
    return out;
}

AddressText address_public_text(const Address *address)
{
    const AddressText own = address_text(address);
    AddressText named;
    char host[HOST_NAME_MAX + 1];
    if ((strstr(own.text, "0.0.0.0:") != own.text && strstr(own.text, "[::]:") != own.text) ||
        gethostname(host, sizeof host) != 0)
        return own;
    snprintf(named.text, sizeof named.text, "%s%.6s", host, strrchr(own.text, ':'));
    return named;
}

/* A socket file outlives its daemon; one that still answers is another's. */
static void remove_stale_socket(const Address *address)
{
    struct stat status;
    if (lstat(unix_path(address), &status) != 0 || !S_ISSOCK(status.st_mode))
        return;
    const int probe = socket(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    if (probe < 0)
        return;
    if (connect(probe, (const struct sockaddr *)&address->storage, address->size) != 0 &&
        errno == ECONNREFUSED)
        unlink(unix_path(address));
    close(probe);
}

bool address_listen(const Address *address, int *fd, Error *error)
{
    const bool is_unix = address->storage.ss_family == AF_UNIX;
    if (is_unix)
        remove_stale_socket(address);
    *fd = socket(address->storage.ss_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    if (*fd >= 0 && setsockopt(*fd, SOL_SOCKET, SO_REUSEADDR, &(int){1}, sizeof(int)) == 0 &&
        bind(*fd, (const struct sockaddr *)&address->storage, address->size) == 0 &&
        (!is_unix || chmod(unix_path(address), 0660) == 0) && listen(*fd, SOMAXCONN) == 0)
        return true;
    error_format(error, "cannot listen on %s: %s", address_text(address).text, strerror(errno));
    if (*fd >= 0)
        close(*fd);
    return false;
}
