#include "client/cli/commands/commands.h"
#include "client/cli/output.h"
#include "client/cli/session.h"

static const Field ENROLLED[] = {
    {"Id", "id"},
    {"Enrolled", "enrolled_ms"},
    {"Updated", "updated_ms"},
    {"Last used", "used_ms"},
    {"Speech", "speech_seconds"},
    {"Recordings", "recordings"},
    {"Consent", "consent"},
    {"Model", "model"},
    {"Earlier model", "outdated"},
    {"Failed attempts", "failed_attempts"},
    {"Locked until", "locked_until_ms"},
    {"On the watchlist as", "listed_as"},
    {0},
};

static const Field OPTED_OUT[] = {{"Id", "id"}, {"Opted out", "opted_out_ms"}, {0}};

static bool run(Invocation *invocation, Error *error)
{
    Session *session = invocation->globals;
    const Reply *reply = session_ask(session, REQUEST(SHOW, .show = NAME(invocation->arguments[0])),
                                     REPLY(SPEAKER), error);
    if (reply)
        output_message(&reply->speaker->base, session->json,
                       reply->speaker->opted_out_ms ? OPTED_OUT : ENROLLED);
    return reply != NULL;
}

const Command show_command = {
    .name = "show",
    .arguments = "ID",
    .summary = "Show what is on record about a speaker",
    .least_arguments = 1,
    .most_arguments = 1,
    .run = run,
};
