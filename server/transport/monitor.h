/* /metrics, /healthz and /readyz, over plain HTTP. */
#pragma once

#include "server/operations/health.h"

typedef struct Monitor Monitor;

/* It runs on `loop`, which is the caller's and that of `health`. */
MUST_CHECK Monitor *monitor_new(const Service *service, const Health *health, Loop *loop,
                                Error *error);

/* Takes NULL. */
void monitor_free(Monitor *monitor);

/* Serves one of at most ADDRESSES_MAX listening sockets, and takes it over even on failure. */
MUST_CHECK bool monitor_adopt(Monitor *monitor, int fd, Error *error);
