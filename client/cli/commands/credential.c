#include <string.h>

#include "client/cli/commands/commands.h"
#include "client/cli/new_file.h"
#include "client/cli/output.h"
#include "client/cli/session.h"
#include "common/console/text.h"

typedef struct {
    const char *rights;
    const char *path;
    char *tenant;
} CreateSettings;

static const Option CREATE_OPTIONS[] = {
    {"rights", "RIGHT,...", "Any of verify, enroll, media, review, fraud and admin", OPTION_TEXT,
     offsetof(CreateSettings, rights), .required = true},
    {"tenant", "NAME", "The tenant that it belongs to (default: your own)", OPTION_TEXT,
     .offset = offsetof(CreateSettings, tenant)},
    {"output", "FILE", "Write the token to this new file, which only you can read", OPTION_TEXT,
     offsetof(CreateSettings, path), .letter = 'o'},
    {0},
};

static const Option REVOKE_OPTIONS[] = {
    {"tenant", "NAME", "The tenant that it belongs to (default: your own)", OPTION_TEXT,
     .offset = 0},
    {0},
};

static const Field COLUMNS[] = {
    {"NAME", "name"}, {"RIGHTS", "rights"}, {"CREATED", "created_ms"}, {"TENANT", "tenant"}, {0}};

static bool parse_rights(const char *text, Timbre__V1__Rights *rights, Error *error)
{
    for (text += strspn(text, ", "); *text; text += strspn(text, ", ")) {
        const size_t length = strcspn(text, ", ");
        char name[16];
        snprintf(name, sizeof name, "%.*s", (int)length, text);
        const ProtobufCFieldDescriptor *right =
            protobuf_c_message_descriptor_get_field_by_name(rights->base.descriptor, name);
        if (!right)
            return error_set(
                error,
                "'%.*s' is not a right; they are verify, enroll, media, review, fraud and admin",
                (int)length, text);
        *(protobuf_c_boolean *)((char *)rights + right->offset) = true;
        text += length;
    }
    return true;
}

static void report_created(const Session *session, const Timbre__V1__Credential *credential,
                           const char *path)
{
    if (session->json) {
        json_t *object = message_to_json(&credential->base);
        if (path)
            json_object_del(object, "token");
        output_json(object);
    } else if (path) {
        printf("created %s; its token is in %s\n", TEXT_ESCAPED(credential->name),
               TEXT_ESCAPED(path));
    } else {
        fprintf(stderr, "created %s; its token is shown only this once:\n",
                TEXT_ESCAPED(credential->name));
        puts(credential->token);
    }
}

static bool create(Invocation *invocation, Request *request, NewFile *file, Error *error)
{
    Session *session = invocation->globals;
    const Reply *reply = session_ask(session, request, REPLY(CREDENTIAL), error);
    if (!reply)
        return false;
    if (file->path) {
        fprintf(file->stream, "%s\n", reply->credential->token);
        if (!new_file_commit(file, error))
            return error_wrap(error, "the token is lost, so revoke the credential");
    }
    report_created(session, reply->credential, file->path);
    return true;
}

static bool run_create(Invocation *invocation, Error *error)
{
    const CreateSettings *settings = invocation->settings;
    Timbre__V1__CredentialCreate *message =
        MESSAGE(CredentialCreate, credential_create, .name = invocation->arguments[0],
                .rights = MESSAGE(Rights, rights, .admin = false), .tenant = settings->tenant);
    NewFile file = {0};
    const bool created =
        parse_rights(settings->rights, message->rights, error) &&
        (!settings->path || new_file_open(&file, settings->path, error)) &&
        create(invocation, REQUEST(CREDENTIAL_CREATE, .credential_create = message), &file, error);
    new_file_close(&file);
    return created;
}

static bool run_list(Invocation *invocation, Error *error)
{
    Session *session = invocation->globals;
    const Reply *reply = session_ask(session, REQUEST(CREDENTIAL_LIST, .credential_list = EMPTY),
                                     REPLY(CREDENTIALS), error);
    if (!reply)
        return false;
    listing_print(&(Listing){session->json, "credentials", COLUMNS, .if_empty = "No credentials."},
                  &reply->credentials->base);
    return true;
}

static bool run_revoke(Invocation *invocation, Error *error)
{
    char *name = invocation->arguments[0];
    Timbre__V1__CredentialName *message = MESSAGE(CredentialName, credential_name, .name = name,
                                                  .tenant = *(char **)invocation->settings);
    return session_change(invocation->globals,
                          REQUEST(CREDENTIAL_REVOKE, .credential_revoke = message), name, "revoked",
                          error);
}

const Command credential_create_command = {
    .name = "credential create",
    .arguments = "NAME",
    .summary = "Make a credential and give out its token",
    .details = "The daemon keeps only a hash of the token. Without --output, the token alone goes "
               "to standard output.",
    .least_arguments = 1,
    .most_arguments = 1,
    .options = CREATE_OPTIONS,
    .settings_size = sizeof(CreateSettings),
    .run = run_create,
};

const Command credential_list_command = {
    .name = "credential list",
    .summary = "List the credentials and their rights",
    .run = run_list,
};

const Command credential_revoke_command = {
    .name = "credential revoke",
    .arguments = "NAME",
    .summary = "Revoke a credential and end its connections",
    .least_arguments = 1,
    .most_arguments = 1,
    .options = REVOKE_OPTIONS,
    .settings_size = sizeof(char *),
    .run = run_revoke,
};
