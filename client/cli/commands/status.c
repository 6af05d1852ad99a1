#include <stdio.h>

#include "client/cli/commands/commands.h"
#include "client/cli/commands/models.h"
#include "client/cli/output.h"

static const Field FIELDS[] = {
    {"Version", "server_version"},
    {"Up for", "uptime_ms"},
    {"Store", "store"},
    {"Speakers", "speakers"},
    {"In the cohort", "cohort_size"},
    {"False accepts", "false_accept_rate"},
    {"  measured", "measured_false_accept_rate"},
    {"  in trials", "impostor_trials"},
    {"Watchlist entries", "watchlist_entries"},
    {"Entries to add again", "watchlist_outdated"},
    {"Threads", "threads"},
    {"Connections", "connections"},
    {"Live calls", "live_calls"},
    {"Call limit", "max_calls"},
    {"Cached voiceprints", "cached_voiceprints"},
    {"Cache in use", "cache_bytes"},
    {"Cache budget", "cache_budget_bytes"},
    {0},
};

static bool run(Invocation *invocation, Error *error)
{
    Session *session = invocation->globals;
    const Reply *reply =
        session_ask(session, REQUEST(STATUS, .status = EMPTY), REPLY(STATUS), error);
    if (!reply)
        return false;
    output_message(&reply->status->base, session->json, FIELDS);
    if (!session->json) {
        putchar('\n');
        models_print(reply->status, false);
    }
    return true;
}

const Command status_command = {
    .name = "status",
    .summary = "Show the daemon's load, speakers and models",
    .run = run,
};
