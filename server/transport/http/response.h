/* An exchange's replies as its response: JSON, server-sent events, or a backup's bytes. */
#pragma once

#include "server/transport/http/exchange.h"

void response_add_reply(Exchange *exchange, const Reply *reply);
