#include "client/cli/commands/commands.h"
#include "client/cli/session.h"

static bool run(Invocation *invocation, Error *error)
{
    const char *id = invocation->arguments[0];
    return session_change(invocation->globals, REQUEST(UNLOCK, .unlock = NAME(id)), id, "unlocked",
                          error);
}

const Command unlock_command = {
    .name = "unlock",
    .arguments = "ID",
    .summary = "Lift a lock-out and forget the failed attempts",
    .details = "It also lifts the bar on an id that 'watchlist add' matched.",
    .least_arguments = 1,
    .most_arguments = 1,
    .run = run,
};
