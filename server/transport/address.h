/* Socket addresses, as settings give them. */
#pragma once

#include <sys/socket.h>

#include "common/base/error.h"

enum {
    ADDRESSES_MAX = 16
};

typedef struct {
    struct sockaddr_storage storage;
    socklen_t size;
} Address;

typedef struct {
    char text[128];
} AddressText;

/* Parses a listener's endpoints and resolves them. A name stands for its first address. */
MUST_CHECK bool addresses_parse(const char *text, Address addresses[ADDRESSES_MAX], size_t *count,
                                Error *error);

MUST_CHECK bool address_of_socket(int fd, Address *address, Error *error);

/* Loopback, or a Unix socket. */
bool address_is_local(const Address *address);

AddressText address_text(const Address *address);

/* Likewise, with this machine's name in place of a wildcard. */
AddressText address_public_text(const Address *address);

/* Gives a listening socket. A Unix one is open to the daemon's user and group. */
MUST_CHECK bool address_listen(const Address *address, int *fd, Error *error);
