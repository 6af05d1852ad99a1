#include "client/cli/commands/commands.h"
#include "client/cli/session.h"

static bool run(Invocation *invocation, Error *error)
{
    const char *id = invocation->arguments[0];
    return session_change(invocation->globals, REQUEST(ERASE, .erase = NAME(id)), id, "deleted",
                          error);
}

const Command delete_command = {
    .name = "delete",
    .arguments = "ID",
    .summary = "Erase a speaker's voiceprint",
    .least_arguments = 1,
    .most_arguments = 1,
    .run = run,
};
