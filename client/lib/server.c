#include "client/lib/server.h"

#include <arpa/inet.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define DEFAULT_PORT "7410"
#define UNIX_PREFIX "unix:"

static bool is_loopback(const char *host)
{
    struct in_addr v4;
    struct in6_addr v6;
    if (inet_pton(AF_INET, host, &v4) == 1)
        return ntohl(v4.s_addr) >> IN_CLASSA_NSHIFT == IN_LOOPBACKNET;
    if (inet_pton(AF_INET6, host, &v6) == 1)
        return IN6_IS_ADDR_LOOPBACK(&v6);
    return strcasecmp(host, "localhost") == 0;
}

static bool parse_path(Server *server, const char *path, Error *error)
{
    struct sockaddr_un *address = &server->socket_path;
    if (!*path || strlen(path) >= sizeof address->sun_path)
        return error_set(error, "a socket's path must be 1 to %zu bytes",
                         sizeof address->sun_path - 1);
    address->sun_family = AF_UNIX;
    memcpy(address->sun_path, path, strlen(path));
    return true;
}

static bool parse_host(Server *server, const char *text, Error *error)
{
    const bool bracketed = *text == '[';
    const char *host = text + bracketed;
    const size_t length = strcspn(host, bracketed ? "]" : ":");
    const char *rest = host + length + (host[length] == ']');
    const char *port = *rest == ':' ? rest + 1 : DEFAULT_PORT;
    if (!length || length >= sizeof server->host || (*rest && *rest != ':') ||
        port[strspn(port, "0123456789")])
        return error_set(error, "write it as HOST:PORT, [IPV6]:PORT or unix:PATH");
    const unsigned long number = strtoul(port, NULL, 10);
    if (number < 1 || number > UINT16_MAX)
        return error_set(error, "the port must be from 1 to %d", UINT16_MAX);
    memcpy(server->host, host, length);
    snprintf(server->port, sizeof server->port, "%u", (uint16_t)number);
    server->loopback = is_loopback(server->host);
    return true;
}

bool server_parse(Server *server, const char *text, size_t length, Error *error)
{
    *server = (Server){0};
    for (; length && *text == ' '; length--)
        text++;
    while (length && text[length - 1] == ' ')
        length--;
    if (length >= sizeof server->name)
        return error_set(error, "a server's address is too long");
    const char *name = memcpy(server->name, text, length);
    const bool prefixed = strncmp(name, UNIX_PREFIX, strlen(UNIX_PREFIX)) == 0;
    const bool parsed =
        prefixed || *name == '/'
            ? parse_path(server, prefixed ? name + strlen(UNIX_PREFIX) : name, error)
            : parse_host(server, name, error);
    return parsed || error_wrap(error, "server '%s'", name);
}
