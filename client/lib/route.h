/* Which daemon a call is on: first choice, delivery, and fail-over. */
#pragma once

#include "client/lib/state.h"

/* Puts a call on the current connection, making one if need be. */
void route_start(TimbreCall *call);

/* Hands the call's new frames to its connection, once that has been welcomed. */
void route_deliver(TimbreCall *call);

/* Finishes the call with a reply, which it then owns; false if it is not the kind expected. */
MUST_CHECK bool route_succeed(TimbreCall *call, Received reply);

void route_fail(TimbreCall *call, const TimbreError *error);

/* Takes the call off its connection. */
void route_detach(TimbreCall *call);

/* Tries the next daemon if that is safe and worthwhile, and otherwise fails the call. `refused`
 * means that the daemon is known not to have acted. */
void route_recover(TimbreCall *call, const TimbreError *error, bool refused);

/* Moves the call to a connection of its own to the daemon that has its audio. False if it cannot.
 */
bool route_redirect(TimbreCall *call, const char *address);

/* Sends new calls to the next daemon instead. */
void route_avoid(TimbreClient *client, const Connection *connection);

void route_note_update(TimbreCall *call);

/* Makes timbre_fd readable no later than `time_ms`; 0 asks for nothing. */
void route_wake_at(TimbreClient *client, int64_t time_ms);
