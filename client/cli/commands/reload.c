#include "client/cli/commands.h"
#include "client/cli/session.h"

static bool run(Invocation *invocation, Error *error)
{
    return session_change(invocation->globals, REQUEST(RELOAD, .reload = EMPTY), "timbred",
                          "reloaded", error);
}

const Command reload_command = {
    .name = "reload",
    .summary = "Make the daemon reload as on SIGHUP, and report the outcome",
    .run = run,
};
