/* The two lists of named voices: fraudsters, and the bank's own. */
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

static bool add_voice(Invocation *invocation, Claim claim_list, Error *error)
{
    const TimbreCall *call =
        input_run_enrollment(invocation, "NAME", "give --replace to replace it", claim_list, error);
    if (call)
        verdict_report(invocation, call, invocation->arguments[0], "listed");
    return call != NULL;
}

static bool list_voices(Invocation *invocation, Request *request, const char *if_empty,
                        Error *error)
{
    Session *session = invocation->globals;
    const Reply *reply = session_ask(session, request, REPLY(WATCHLIST), error);
    if (reply)
        listing_print(&(Listing){session->json, "entries", COLUMNS, .if_empty = if_empty},
                      &reply->watchlist->base);
    return reply != NULL;
}

static bool run_add(Invocation *invocation, Error *error)
{
    return add_voice(invocation, claim, error);
}

static bool run_list(Invocation *invocation, Error *error)
{
    return list_voices(invocation, REQUEST(WATCHLIST_LIST, .watchlist_list = EMPTY),
                       "The watchlist is empty.", error);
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

static bool claim_staff(TimbreCall *call, const Invocation *invocation, TimbreError *failure)
{
    const AddSettings *settings = invocation->settings;
    Timbre__V1__StaffAdd *add = MESSAGE(StaffAdd, staff_add, .name = invocation->arguments[0],
                                        .replace = settings->replace);
    return session_claim(call, REQUEST(STAFF_ADD, .staff_add = add), failure);
}

static bool run_staff_add(Invocation *invocation, Error *error)
{
    return add_voice(invocation, claim_staff, error);
}

static bool run_staff_list(Invocation *invocation, Error *error)
{
    return list_voices(invocation, REQUEST(STAFF_LIST, .staff_list = EMPTY),
                       "The staff list is empty.", error);
}

static bool run_staff_remove(Invocation *invocation, Error *error)
{
    const char *name = invocation->arguments[0];
    return session_change(invocation->globals, REQUEST(STAFF_REMOVE, .staff_remove = NAME(name)),
                          name, "removed", error);
}

const Command staff_add_command = {
    .name = "staff add",
    .arguments = "NAME FILE...",
    .summary = "Have an agent's or the prompts' voice left out of every call",
    .details = INPUT_FILE_HELP "\n\nThe audio must be of that voice alone. If the agent is a "
                               "customer too, give their id as NAME.",
    .least_arguments = 2,
    .most_arguments = ANY_NUMBER,
    .options = ADD_OPTIONS,
    .defaults = &(const AddSettings){.input.raw = NOT_RAW},
    .settings_size = sizeof(AddSettings),
    .run = run_staff_add,
};

const Command staff_list_command = {
    .name = "staff list",
    .summary = "List the bank's own voices",
    .run = run_staff_list,
};

const Command staff_remove_command = {
    .name = "staff remove",
    .arguments = "NAME",
    .summary = "Erase a staff voice",
    .least_arguments = 1,
    .most_arguments = 1,
    .run = run_staff_remove,
};
