/* Where a daemon listens. */
#pragma once

#include <sys/un.h>

#include "common/base/error.h"

typedef struct {
    char name[272]; /* as the user wrote it */
    char host[256]; /* "" for a Unix socket */
    char port[6];
    struct sockaddr_un socket_path;
    bool loopback;
} Server;

/* Reads one entry of TimbreOptions.servers. */
MUST_CHECK bool server_parse(Server *server, const char *text, size_t length, Error *error);
