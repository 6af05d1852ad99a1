#pragma once

#include "client/cli/session.h"

int verdict_exit_status(TimbreDecision decision);

/* Prints a call's result and sets the exit status. `subject` is the id or name that it is about.
 * For a call that stores a voice, `stored` is the word for success; otherwise it is NULL. */
void verdict_report(Invocation *invocation, const TimbreCall *call, const char *subject,
                    const char *stored);

/* Prints the session's reply, which says that a voice is stored. `reference` may be NULL. */
void verdict_report_stored(const Session *session, const char *subject, const char *reference,
                           const char *stored);
