#include "client/cli/commands/commands.h"
#include "client/cli/session.h"

static const Option OPTIONS[] = {
    {"lift", NULL, "Let ID enroll again; needs the admin right", .offset = 0},
    {0},
};

static bool run(Invocation *invocation, Error *error)
{
    const char *id = invocation->arguments[0];
    const bool *lift = invocation->settings;
    if (*lift)
        return session_change(invocation->globals, REQUEST(LIFT_OPT_OUT, .lift_opt_out = NAME(id)),
                              id, "lifted the opt-out of", error);
    return session_change(invocation->globals, REQUEST(OPT_OUT, .opt_out = NAME(id)), id,
                          "opted out", error);
}

const Command opt_out_command = {
    .name = "opt-out",
    .arguments = "ID",
    .summary = "Erase a speaker's voiceprint and block enrolling them again",
    .least_arguments = 1,
    .most_arguments = 1,
    .options = OPTIONS,
    .settings_size = sizeof(bool),
    .run = run,
};
