#include <stdio.h>

#include "client/cli/commands/commands.h"
#include "client/cli/commands/models.h"
#include "client/cli/output.h"
#include "common/console/text.h"

static const Field FIELDS[] = {
    {"Version", "server_version"},
    {"Up for", "uptime_ms"},
    {"Store", "store"},
    {"Speakers", "speakers"},
    {"In the cohort", "cohort_size"},
    {"False accepts", "false_accept_rate"},
    {"  measured", "measured_false_accept_rate"},
    {"  in trials", "impostor_trials"},
    {"Strictest on request", "strictest_false_accept_rate"},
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

static const Field LOAD_COLUMNS[] = {
    {"CREDENTIAL", "credential"},
    {"CALLS", "live_calls"},
    {"CONNECTIONS", "connections"},
    {"TENANT", "tenant"},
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
    if (session->json)
        return true;
    putchar('\n');
    models_print(reply->status, false);
    if (reply->status->n_loads) {
        putchar('\n');
        listing_print(&(Listing){false, "loads", LOAD_COLUMNS, .if_empty = ""},
                      &reply->status->base);
    }
    for (size_t i = 0; i < reply->status->n_warnings; i++)
        printf("\nwarning: %s\n", TEXT_ESCAPED(reply->status->warnings[i]));
    return true;
}

const Command status_command = {
    .name = "status",
    .summary = "Show the daemon's load, speakers and models",
    .run = run,
};
