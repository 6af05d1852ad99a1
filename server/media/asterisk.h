#pragma once

#include "server/media/socket_call.h"

extern const SocketDialect ASTERISK;
