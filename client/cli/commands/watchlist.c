#include "client/cli/audio_input.h"
#include "client/cli/commands/commands.h"
#include "client/cli/output.h"
#include "client/cli/verdict.h"

typedef struct {
    InputSettings input;
    bool replace;
} AddSettings;

static const Option ADD_OPTIONS[] = {
    INPUT_FILE_OPTIONS,
    {"replace", NULL, "Replace any entry of this name, as after a change of model",
     .offset = offsetof(AddSettings, replace)},
    {0},
};

static const Field COLUMNS[] = {
    {"NAME", "name"},   {"ADDED", "added_ms"},     {"SPEECH", "speech_seconds"},
    {"MODEL", "model"}, {"ADD AGAIN", "outdated"}, {0},
};

static bool claim(TimbreCall *call, const Invocation *invocation, TimbreError *failure)
{
    const AddSettings *settings = invocation->settings;
    Timbre__V1__WatchlistAdd *add =
        MESSAGE(WatchlistAdd, watchlist_add, .name = invocation->arguments[0],
                .replace = settings->replace);
    return session_claim(call, REQUEST(WATCHLIST_ADD, .watchlist_add = add), failure);
}

static bool run_add(Invocation *invocation, Error *error)
{
    const TimbreCall *call =
        input_run_enrollment(invocation, "NAME", "give --replace to replace it", claim, error);
    if (call)
        verdict_report(invocation, call, invocation->arguments[0], "listed");
    return call != NULL;
}

static bool run_list(Invocation *invocation, Error *error)
{
    Session *session = invocation->globals;
    const Reply *reply = session_ask(session, REQUEST(WATCHLIST_LIST, .watchlist_list = EMPTY),
                                     REPLY(WATCHLIST), error);
    if (reply)
        listing_print(
            &(Listing){session->json, "entries", COLUMNS, .if_empty = "The watchlist is empty."},
            &reply->watchlist->base);
    return reply != NULL;
}

static bool run_remove(Invocation *invocation, Error *error)
{
    const char *name = invocation->arguments[0];
    return session_change(invocation->globals,
                          REQUEST(WATCHLIST_REMOVE, .watchlist_remove = NAME(name)), name,
                          "removed", error);
}

const Command watchlist_add_command = {
    .name = "watchlist add",
    .arguments = "NAME FILE...",
    .summary = "Have every call compared with a known fraudster's voice",
    .details =
        INPUT_FILE_HELP "\n\nIt names the ids that are enrolled with this voice. They are not "
                        "accepted until the entry is removed, or 'timbre unlock' clears them.",
    .least_arguments = 2,
    .most_arguments = ANY_NUMBER,
    .options = ADD_OPTIONS,
    .defaults = &(const AddSettings){.input.raw = NOT_RAW},
    .settings_size = sizeof(AddSettings),
    .run = run_add,
};

const Command watchlist_list_command = {
    .name = "watchlist list",
    .summary = "List the watched voices",
    .run = run_list,
};

const Command watchlist_remove_command = {
    .name = "watchlist remove",
    .arguments = "NAME",
    .summary = "Erase a watched voice",
    .least_arguments = 1,
    .most_arguments = 1,
    .run = run_remove,
};
