#include "common/settings/endpoint.h"

#include <arpa/inet.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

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

static bool parse_path(Endpoint *endpoint, const char *path, Error *error)
{
    struct sockaddr_un *address = &endpoint->socket_path;
    if (!*path || strlen(path) >= sizeof address->sun_path)
        return error_set(error, "a socket's path must be 1 to %zu bytes",
                         sizeof address->sun_path - 1);
    address->sun_family = AF_UNIX;
    memcpy(address->sun_path, path, strlen(path));
    return true;
}

static bool parse_host(Endpoint *endpoint, const char *text, const char *default_port, Error *error)
{
    const bool bracketed = *text == '[';
    const char *host = text + bracketed;
    const size_t length = strcspn(host, bracketed ? "]" : ":");
    const char *rest = host + length + (host[length] == ']');
    const char *port = *rest == ':' ? rest + 1 : *rest ? NULL : default_port;
    if (!length || length >= sizeof endpoint->host || !port || !*port ||
        port[strspn(port, "0123456789")])
        return error_set(error, "write it as HOST:PORT, [IPV6]:PORT or unix:PATH");
    const unsigned long number = strtoul(port, NULL, 10), least = default_port != NULL;
    if (number < least || number > UINT16_MAX)
        return error_set(error, "the port of HOST:PORT must be from %lu to %d", least, UINT16_MAX);
    memcpy(endpoint->host, host, length);
    snprintf(endpoint->port, sizeof endpoint->port, "%u", (uint16_t)number);
    endpoint->loopback = is_loopback(endpoint->host);
    return true;
}

static bool parse(Endpoint *endpoint, const char *text, size_t length, const char *default_port,
                  Error *error)
{
    *endpoint = (Endpoint){0};
    while (text[length - 1] == ' ')
        length--;
    if (length >= sizeof endpoint->name)
        return error_set(error, "an address is longer than %zu bytes", sizeof endpoint->name - 1);
    const char *name = memcpy(endpoint->name, text, length);
    const size_t prefix = strstr(name, UNIX_PREFIX) == name ? strlen(UNIX_PREFIX) : 0;
    return (prefix || *name == '/' ? parse_path(endpoint, name + prefix, error)
                                   : parse_host(endpoint, name, default_port, error)) ||
           error_wrap(error, "\"%s\"", name);
}

bool endpoints_parse(const char *list, const char *default_port, Endpoint *endpoints, size_t most,
                     size_t *count, Error *error)
{
    for (*count = 0; *(list += strspn(list, ", ")); list += strcspn(list, ",")) {
        if (*count == most)
            return error_set(error, "there are more addresses than the limit of %zu", most);
        if (!parse(&endpoints[(*count)++], list, strcspn(list, ","), default_port, error))
            return false;
    }
    return *count > 0 || error_set(error, "there is no address");
}
