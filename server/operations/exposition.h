/* The metrics in Prometheus's text format. Every label is a constant of the program. */
#pragma once

#include <event2/buffer.h>

#include "server/streams/service.h"

void exposition_write(const Service *service, bool ready, struct evbuffer *out);
