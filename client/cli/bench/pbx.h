/* Plays a PBX's part of AudioSocket. Closing a call's socket hangs up. */
#pragma once

#include <stdint.h>
#include <sys/socket.h>
#include <uuid/uuid.h>

#include "common/base/error.h"

typedef struct {
    const char *name;
    struct sockaddr_storage address;
    socklen_t address_size;
} Pbx;

/* `name` is HOST:PORT, and must outlive it. */
MUST_CHECK bool pbx_init(Pbx *pbx, const char *name, Error *error);

/* Starts a call under a fresh UUID, and returns its socket, or -1. */
MUST_CHECK int pbx_dial(const Pbx *pbx, char uuid_text[UUID_STR_LEN], Error *error);

/* Little-endian samples at 8 kHz. It never waits: false if the daemon has hung up or is not
 * reading. */
MUST_CHECK bool pbx_send(int fd, const int16_t *samples, size_t count);
