#include "client/cli/commands/commands.h"
#include "client/cli/output.h"
#include "client/cli/session.h"
#include "client/cli/verdict.h"

static const Field COLUMNS[] = {
    {"VOICE", "name"},
    {"FLAGGED", "flagged_ms"},
    {"SPEECH", "speech_seconds"},
    {"REFERENCE", "reference"},
    {"ENROLLED AS", "same_voice"},
    {"FAILED AGAINST", "tried"},
    {0},
};

static const Option WATCH_OPTIONS[] = {
    {"replace", NULL, "Replace any watchlist entry of this name", .offset = 0},
    {0},
};

static bool run_list(Invocation *invocation, Error *error)
{
    Session *session = invocation->globals;
    const Reply *reply =
        session_ask(session, REQUEST(FLAGGED_LIST, .flagged_list = EMPTY), REPLY(FLAGGED), error);
    if (!reply)
        return false;
    listing_print(
        &(Listing){session->json, "voices", COLUMNS,
                   .if_empty =
                       "No voice is flagged. None is unless retention.failed_voices is set."},
        &reply->flagged->base);
    if (reply->flagged->older)
        fprintf(stderr, "%u older voices are shown once these are dealt with.\n",
                reply->flagged->older);
    return true;
}

static bool run_watch(Invocation *invocation, Error *error)
{
    Session *session = invocation->globals;
    Timbre__V1__FlaggedWatch *watch =
        MESSAGE(FlaggedWatch, flagged_watch, .voice = invocation->arguments[0],
                .name = invocation->arguments[1], .replace = *(const bool *)invocation->settings);
    if (!session_ask(session, REQUEST(FLAGGED_WATCH, .flagged_watch = watch), REPLY(RESULT), error))
        return false;
    verdict_report_stored(session, watch->name, NULL, "listed");
    return true;
}

static bool run_remove(Invocation *invocation, Error *error)
{
    const char *name = invocation->arguments[0];
    return session_change(invocation->globals,
                          REQUEST(FLAGGED_REMOVE, .flagged_remove = NAME(name)), name, "removed",
                          error);
}

const Command flagged_list_command = {
    .name = "flagged list",
    .summary = "List the calls whose voice failed against several ids within a day",
    .run = run_list,
};

const Command flagged_watch_command = {
    .name = "flagged watch",
    .arguments = "VOICE NAME",
    .summary = "Move a flagged voice to the watchlist, as NAME",
    .details = "Of one person's flagged calls, choose that with the most speech.",
    .least_arguments = 2,
    .most_arguments = 2,
    .options = WATCH_OPTIONS,
    .settings_size = sizeof(bool),
    .run = run_watch,
};

const Command flagged_remove_command = {
    .name = "flagged remove",
    .arguments = "VOICE",
    .summary = "Erase a flagged voice",
    .least_arguments = 1,
    .most_arguments = 1,
    .run = run_remove,
};
