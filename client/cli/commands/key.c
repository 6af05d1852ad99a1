#include <unistd.h>

#include "client/cli/commands/commands.h"
#include "client/cli/output.h"
#include "client/cli/session.h"
#include "common/base/memory.h"
#include "common/console/progress.h"

enum {
    FIRST_PAUSE_MS = 10,
    LONGEST_PAUSE_MS = 900
};

typedef struct {
    bool prepare;
    bool no_wait;
} RotateSettings;

static const Option ROTATE_OPTIONS[] = {
    {"prepare", NULL,
     "Only add the next key to this daemon's key file, to be copied to the others on its database",
     .offset = offsetof(RotateSettings, prepare)},
    {"no-wait", NULL, "Return while the daemon is still encrypting anew",
     .offset = offsetof(RotateSettings, no_wait)},
    {0},
};

static const Field COLUMNS[] = {{"KEY", "id"}, {"STATE", "state"}, {"RECORDS", "records"}, {0}};

static const Reply *ask_keys(Session *session, Error *error)
{
    return session_ask(session, REQUEST(KEY_LIST, .key_list = EMPTY), REPLY(KEYS), error);
}

static bool print_keys(const Session *session, const Reply *reply)
{
    if (reply)
        listing_print(&(Listing){session->json, "keys", COLUMNS, .if_empty = "No keys."},
                      &reply->keys->base);
    return reply != NULL;
}

static size_t records_retiring(const Timbre__V1__KeyList *keys)
{
    size_t records = 0;
    for (size_t i = 0; i < keys->n_keys; i++)
        if (keys->keys[i]->state == PB(KEY_STATE__KEY_STATE_RETIRING))
            records += keys->keys[i]->records;
    return records;
}

static const Reply *await_rotation(Session *session, const Reply *reply, Error *error)
{
    size_t left = records_retiring(reply->keys);
    Progress progress;
    progress_start(&progress, "Encrypting anew", left);
    for (unsigned pause_ms = FIRST_PAUSE_MS; left; pause_ms = MIN(2 * pause_ms, LONGEST_PAUSE_MS)) {
        usleep(pause_ms * 1000);
        reply = ask_keys(session, error);
        const size_t now_left = reply ? records_retiring(reply->keys) : 0;
        progress_advance(&progress, left - MIN(left, now_left));
        left = now_left;
    }
    progress_finish(&progress);
    return reply;
}

static bool run_rotate(Invocation *invocation, Error *error)
{
    Session *session = invocation->globals;
    const RotateSettings *settings = invocation->settings;
    Timbre__V1__KeyRotate *rotate = MESSAGE(KeyRotate, key_rotate, .prepare = settings->prepare);
    const Reply *reply =
        session_ask(session, REQUEST(KEY_ROTATE, .key_rotate = rotate), REPLY(KEYS), error);
    if (reply && !settings->no_wait)
        reply = await_rotation(session, reply, error);
    return print_keys(session, reply);
}

static bool run_list(Invocation *invocation, Error *error)
{
    return print_keys(invocation->globals, ask_keys(invocation->globals, error));
}

static bool run_drop(Invocation *invocation, Error *error)
{
    const char *id = invocation->arguments[0];
    return session_change(invocation->globals, REQUEST(KEY_DROP, .key_drop = NAME(id)), id,
                          "dropped", error);
}

const Command key_rotate_command = {
    .name = "key rotate",
    .summary = "Encrypt the voiceprints under a new key, while serving",
    .details = "The old key is kept for older backups until you drop it. Copy the daemon's key "
               "file to a safe place afterwards: later backups cannot be read without it.",
    .options = ROTATE_OPTIONS,
    .settings_size = sizeof(RotateSettings),
    .run = run_rotate,
};

const Command key_list_command = {
    .name = "key list",
    .summary = "List the encryption keys",
    .run = run_list,
};

const Command key_drop_command = {
    .name = "key drop",
    .arguments = "KEY",
    .summary = "Destroy a retired key, which makes the backups under it unreadable",
    .least_arguments = 1,
    .most_arguments = 1,
    .run = run_drop,
};
