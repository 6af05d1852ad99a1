#pragma once

#include "client/lib/state.h"

/* Fills in the public form of the call's reply. */
void outcome_publish(TimbreCall *call);

/* Keeps an event for timbre_call_next_event; false if memory has run out. */
MUST_CHECK bool outcome_queue_event(TimbreCall *call, const Timbre__V1__Event *event,
                                    Received received);

/* Frees the reply and the events. */
void outcome_clear(TimbreCall *call);
