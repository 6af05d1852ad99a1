#include "client/cli/commands/models.h"

#include "client/cli/commands/commands.h"
#include "client/cli/output.h"

static const Field COLUMNS[] = {
    {"MODEL", "hash"},
    {"RECIPE", "recipe"},
    {"CURRENT", "current"},
    {"SPEAKERS", "speakers"},
    {"WATCHLIST", "watchlist_entries"},
    {0},
};

void models_print(const Timbre__V1__Status *status, bool json)
{
    listing_print(&(Listing){json, "models", COLUMNS, .if_empty = "No models."}, &status->base);
}

static bool run(Invocation *invocation, Error *error)
{
    Session *session = invocation->globals;
    const Reply *reply =
        session_ask(session, REQUEST(STATUS, .status = EMPTY), REPLY(STATUS), error);
    if (reply)
        models_print(reply->status, session->json);
    return reply != NULL;
}

const Command models_command = {
    .name = "models",
    .summary = "List the models in use, and how many voiceprints each has",
    .details = "To bring in a new model, name it in the daemon's configuration and run 'timbre "
               "reload'. 'timbre verify --migrate' moves a speaker to it.",
    .run = run,
};
