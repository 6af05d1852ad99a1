/* Putting requests on a call's stream. */
#pragma once

#include "client/lib/state.h"

/* Starts a request that is complete in one message. */
MUST_CHECK TimbreCall *call_request(TimbreClient *client, Request *request, ReplyKind expected,
                                    TimbreError *error);

/* Gives an open call its purpose. */
MUST_CHECK bool call_claim(TimbreCall *call, Request *purpose, TimbreError *error);

/* Sends a further message on its stream, unless it has finished. */
void call_write(TimbreCall *call, Request *request);
