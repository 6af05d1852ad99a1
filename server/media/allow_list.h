/* The networks that may connect to a port that has no authentication. */
#pragma once

#include <netinet/in.h>

#include "server/transport/address.h"

enum {
    ALLOW_LIST_MAX = 64
};

typedef struct {
    struct in6_addr address; /* IPv4 is mapped into IPv6 */
    size_t bits;
} Network;

/* An empty one allows this machine alone. */
typedef struct {
    Network networks[ALLOW_LIST_MAX];
    size_t count;
} AllowList;

/* Reads ADDRESS or ADDRESS/BITS, or several with commas or spaces between. */
MUST_CHECK bool allow_list_parse(const char *text, AllowList *list, Error *error);

/* A Unix socket's peer is always allowed, since the file's mode has already admitted it. */
bool allow_list_allows(const AllowList *list, const Address *peer);
