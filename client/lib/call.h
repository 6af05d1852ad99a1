/* Putting requests on a call's stream. */
#pragma once

#include "client/lib/state.h"

/* Starts a request that is complete in one message. */
MUST_CHECK TimbreCall *call_request(TimbreClient *client, Request *request, ReplyKind expected,
                                    TimbreError *error);

/* Gives an open call its purpose. */
MUST_CHECK bool call_claim(TimbreCall *call, Request *purpose, TimbreError *error);
