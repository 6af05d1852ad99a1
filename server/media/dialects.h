/* The platforms' WebSockets. A new one is a file and a row of MEDIA_ROUTES. */
#pragma once

#include "server/transport/http/api.h"

/* Their context is the Media. */
extern const SocketRoute *const MEDIA_ROUTES[];
