/* Asterisk's AudioSocket: one call on each connection. Its pool's context is the Media. */
#pragma once

#include "server/transport/connection.h"

extern const Protocol AUDIOSOCKET_PROTOCOL;
