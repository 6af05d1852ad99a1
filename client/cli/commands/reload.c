#include <stdio.h>

#include "client/cli/commands/commands.h"
#include "client/cli/output.h"
#include "client/cli/session.h"
#include "common/console/text.h"

static bool run(Invocation *invocation, Error *error)
{
    Session *session = invocation->globals;
    const Reply *reply =
        session_ask(session, REQUEST(RELOAD, .reload = EMPTY), REPLY(RELOADED), error);
    if (!reply)
        return false;
    const Timbre__V1__Reloaded *reloaded = reply->reloaded;
    if (session->json) {
        output_json(message_to_json(&reloaded->base));
        return true;
    }
    puts(reloaded->n_needs_restart ? "reloaded timbred in part" : "reloaded timbred");
    for (size_t i = 0; i < reloaded->n_needs_restart; i++)
        printf("not applied: %s takes a restart\n", TEXT_ESCAPED(reloaded->needs_restart[i]));
    for (size_t i = 0; i < reloaded->n_warnings; i++)
        printf("warning: %s\n", TEXT_ESCAPED(reloaded->warnings[i]));
    return true;
}

const Command reload_command = {
    .name = "reload",
    .summary = "Make the daemon reload as on SIGHUP, and report the outcome",
    .details = "A reload applies the model, the certificates and the log level. Any other setting "
               "that has changed is named, and takes a restart.",
    .run = run,
};
