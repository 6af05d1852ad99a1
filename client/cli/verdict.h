#pragma once

#include "client/cli/session.h"

int verdict_exit_status(TimbreDecision decision);

/* Prints a call's result and sets the exit status. `subject` is the id or name that it is about.
 * For a call that stores a voice, `stored` is the word for success; otherwise it is NULL. */
void verdict_report(Invocation *invocation, const TimbreCall *call, const char *subject,
                    const char *stored);
