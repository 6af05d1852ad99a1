/* Timbre's own protocol: length-prefixed protobuf messages to and from one session. */
#pragma once

#include "server/transport/connection.h"

extern const Protocol PROTOBUF_PROTOCOL;
