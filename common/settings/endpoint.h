/* Addresses as users write them: HOST:PORT, [IPV6]:PORT, unix:PATH or /PATH. No name is resolved.
 */
#pragma once

#include <sys/un.h>

#include "common/base/error.h"

typedef struct {
    char name[272]; /* as the user wrote it */
    char host[256]; /* "" for a Unix socket */
    char port[6];
    struct sockaddr_un socket_path;
    bool loopback;
} Endpoint;

/* Reads 1 to `most` addresses separated by commas. A client passes its `default_port`. A listener
 * passes NULL: the port is then required, and may be 0 for any free one. */
MUST_CHECK bool endpoints_parse(const char *list, const char *default_port, Endpoint *endpoints,
                                size_t most, size_t *count, Error *error);
