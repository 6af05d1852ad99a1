/* /metrics, /healthz and /readyz, over plain HTTP. Its pool runs on the main loop, so that it
 * answers when the others are stuck, and its context is the Health. */
#pragma once

#include "server/transport/connection.h"

extern const Protocol MONITOR_PROTOCOL;
