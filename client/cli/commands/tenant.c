#include "client/cli/commands/commands.h"
#include "client/cli/output.h"
#include "client/cli/session.h"

/* As typed, since a setting that is not given must be told from one that is 0. */
typedef struct {
    const char *false_accept_rate;
    const char *calls;
} TenantSettings;

static const Option OPTIONS[] = {
    {"false-accept-rate", "RATE",
     "A stricter rate than the daemon's, such as 0.1%; 0 is the daemon's", OPTION_TEXT,
     .offset = offsetof(TenantSettings, false_accept_rate)},
    {"calls", "N", "The most calls that it may have open on one daemon; 0 is no limit of its own",
     OPTION_TEXT, .offset = offsetof(TenantSettings, calls)},
    {0},
};

static const Field COLUMNS[] = {
    {"NAME", "name"},
    {"SPEAKERS", "speakers"},
    {"FALSE ACCEPTS", "false_accept_rate"},
    {"CALL LIMIT", "max_calls"},
    {"CREATED", "created_ms"},
    {"BEING ERASED", "erasing"},
    {0},
};

static bool read_settings(const Invocation *invocation, Timbre__V1__TenantSettings *message,
                          Error *error)
{
    const TenantSettings *given = invocation->settings;
    size_t calls = 0;
    if (given->false_accept_rate &&
        !option_set(&(Option){.type = OPTION_RATE, .most = 0.05}, given->false_accept_rate,
                    &message->false_accept_rate, error))
        return error_wrap(error, "--false-accept-rate");
    if (given->calls &&
        !option_set(&(Option){.type = OPTION_COUNT, .most = 1000000}, given->calls, &calls, error))
        return error_wrap(error, "--calls");
    message->name = invocation->arguments[0];
    message->max_calls = (uint32_t)calls;
    message->policy_case =
        given->false_accept_rate ? PB(TENANT_SETTINGS__POLICY_FALSE_ACCEPT_RATE) : 0;
    message->share_case = given->calls ? PB(TENANT_SETTINGS__SHARE_MAX_CALLS) : 0;
    return true;
}

static bool run_create(Invocation *invocation, Error *error)
{
    Timbre__V1__TenantSettings *message = MESSAGE(TenantSettings, tenant_settings, .name = NULL);
    return read_settings(invocation, message, error) &&
           session_change(invocation->globals, REQUEST(TENANT_CREATE, .tenant_create = message),
                          message->name, "created", error);
}

static bool run_set(Invocation *invocation, Error *error)
{
    Timbre__V1__TenantSettings *message = MESSAGE(TenantSettings, tenant_settings, .name = NULL);
    return read_settings(invocation, message, error) &&
           (message->policy_case || message->share_case ||
            error_set(error, "give --false-accept-rate or --calls")) &&
           session_change(invocation->globals, REQUEST(TENANT_SET, .tenant_set = message),
                          message->name, "changed", error);
}

static bool run_list(Invocation *invocation, Error *error)
{
    Session *session = invocation->globals;
    const Reply *reply =
        session_ask(session, REQUEST(TENANT_LIST, .tenant_list = EMPTY), REPLY(TENANTS), error);
    if (reply)
        listing_print(&(Listing){session->json, "tenants", COLUMNS, .if_empty = "No tenants."},
                      &reply->tenants->base);
    return reply != NULL;
}

static bool run_delete(Invocation *invocation, Error *error)
{
    const char *name = invocation->arguments[0];
    return session_change(invocation->globals, REQUEST(TENANT_DELETE, .tenant_delete = NAME(name)),
                          name, "deleted", error);
}

const Command tenant_create_command = {
    .name = "tenant create",
    .arguments = "NAME",
    .summary = "Make a tenant, whose credentials reach only its own customers and calls",
    .details = "Then give it a credential with 'timbre credential create --tenant NAME'.",
    .least_arguments = 1,
    .most_arguments = 1,
    .options = OPTIONS,
    .settings_size = sizeof(TenantSettings),
    .run = run_create,
};

const Command tenant_set_command = {
    .name = "tenant set",
    .arguments = "NAME",
    .summary = "Change a tenant's false-accept rate or limit on calls",
    .least_arguments = 1,
    .most_arguments = 1,
    .options = OPTIONS,
    .settings_size = sizeof(TenantSettings),
    .run = run_set,
};

const Command tenant_list_command = {
    .name = "tenant list",
    .summary = "List the tenants",
    .run = run_list,
};

const Command tenant_delete_command = {
    .name = "tenant delete",
    .arguments = "NAME",
    .summary = "Revoke a tenant's credentials, and erase all its voiceprints",
    .details = "It cannot be undone. A large tenant is erased in the background, and is listed "
               "until that is over.",
    .least_arguments = 1,
    .most_arguments = 1,
    .run = run_delete,
};
