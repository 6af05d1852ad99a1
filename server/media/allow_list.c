#include "server/media/allow_list.h"

#include <arpa/inet.h>
#include <string.h>

#include "common/console/text.h"
#include "server/runtime/config.h"

enum {
    IPV4_BITS = 32,
    IPV6_BITS = 128
};

static struct in6_addr mapped(struct in_addr address)
{
    return (struct in6_addr){.s6_addr32 = {0, 0, htonl(0xFFFF), address.s_addr}};
}

static bool parse_network(char *text, Network *network, Error *error)
{
    const char *host = strsep(&text, "/");
    struct in_addr ipv4;
    const bool is_ipv4 = inet_pton(AF_INET, host, &ipv4) == 1;
    if (is_ipv4)
        network->address = mapped(ipv4);
    else if (inet_pton(AF_INET6, host, &network->address) != 1)
        return error_set(error, "\"%s\" is not an IP address", host);
    const size_t most = is_ipv4 ? IPV4_BITS : IPV6_BITS;
    size_t bits = most;
    if (text && (!text_to_count(text, &bits) || bits == 0 || bits > most))
        return error_set(error, "the prefix of %s must have 1 to %zu bits", host, most);
    network->bits = IPV6_BITS - most + bits;
    return true;
}

bool allow_list_parse(const char *text, AllowList *list, Error *error)
{
    ConfigText copy;
    char *rest;
    snprintf(copy, sizeof copy, "%s", text);
    list->count = 0;
    for (char *item = strtok_r(copy, ", ", &rest); item; item = strtok_r(NULL, ", ", &rest)) {
        if (list->count == ALLOW_LIST_MAX)
            return error_set(error, "there are more than %d networks", ALLOW_LIST_MAX);
        if (!parse_network(item, &list->networks[list->count++], error))
            return false;
    }
    return true;
}

static bool contains(const Network *network, const struct in6_addr *address)
{
    const uint8_t *a = network->address.s6_addr, *b = address->s6_addr;
    const size_t whole = network->bits / 8, rest = network->bits % 8;
    return IN6_IS_ADDR_V4MAPPED(&network->address) == IN6_IS_ADDR_V4MAPPED(address) &&
           memcmp(a, b, whole) == 0 && (!rest || (a[whole] ^ b[whole]) >> (8 - rest) == 0);
}

bool allow_list_allows(const AllowList *list, const Address *peer)
{
    const void *storage = &peer->storage;
    if (list->count == 0 || peer->storage.ss_family == AF_UNIX)
        return address_is_local(peer);
    const struct in6_addr address = peer->storage.ss_family == AF_INET
                                        ? mapped(((const struct sockaddr_in *)storage)->sin_addr)
                                        : ((const struct sockaddr_in6 *)storage)->sin6_addr;
    for (size_t i = 0; i < list->count; i++)
        if (contains(&list->networks[i], &address))
            return true;
    return false;
}
