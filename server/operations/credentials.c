/* An admin manages the credentials of its own tenant, and an operator those of any. */
#include <string.h>

#include "server/operations/operations.h"
#include "server/operations/tenants.h"

typedef struct {
    Tenant tenant;
    size_t all;      /* of every tenant */
    size_t siblings; /* of this one */
    bool exists;
    size_t other_admins;
} Survey;

/* A tenant's admin is not told whether another tenant exists. */
static bool survey(Stream *stream, Db *db, const char *tenant, const char *name, Survey *found,
                   Error *error)
{
    const Credential *own = &stream->caller.credential;
    Credential *all;
    *found = (Survey){0};
    if (*tenant && strcmp(tenant, own->tenant_name) != 0 && !credential_is_operator(own))
        return stream_refuse(stream, FORBIDDEN, error,
                             "only an admin of the default tenant may name another tenant");
    if (!stream_check_name(stream, "the name", name, true, error) ||
        !tenant_require(stream, db, *tenant ? tenant : own->tenant_name, &found->tenant, error) ||
        !credentials_list(db, &all, &found->all, error))
        return false;
    for (const Credential *credential = all; credential < all + found->all; credential++) {
        if (credential->tenant != found->tenant.id)
            continue;
        const bool named = strcmp(credential->name, name) == 0;
        found->siblings++;
        found->exists |= named;
        found->other_admins += !named && (credential->rights & RIGHT_ADMIN);
    }
    return true;
}

/* The row is in the log of the credential's tenant. */
static bool audit(Stream *stream, Db *db, const Survey *found, const char *action,
                  const char *detail, Error *error)
{
    const SpeakerId nobody = speaker_id(found->tenant.id, "");
    return stream_audit(stream, db,
                        (AuditEntry){.action = action, .speaker = nobody.text, .detail = detail},
                        error);
}

static bool create(Stream *stream, Db *db, const Survey *found, unsigned rights, Token *token,
                   Error *error)
{
    char *name = stream->request->credential_create->name;
    char detail[2 * NAME_BYTES];
    snprintf(detail, sizeof detail, "%s: %s", name, rights_text(rights, " ").text);
    Timbre__V1__Rights granted = rights_message(rights);
    Timbre__V1__Credential message = {MESSAGE(credential),  .name = name,
                                      .rights = &granted,   .created_ms = (uint64_t)db->now_ms,
                                      .token = token->text, .tenant = (char *)found->tenant.name};
    return credential_create(db, found->tenant.id, name, rights, token, error) &&
           audit(stream, db, found, "credential_create", detail, error) &&
           stream_reply(stream, REPLY(CREDENTIAL, .credential = &message), error);
}

bool serve_credential_create(Stream *stream, Db *db, Error *error)
{
    const Timbre__V1__CredentialCreate *request = stream->request->credential_create;
    const unsigned rights = rights_of_message(request->rights);
    Survey found;
    if (!survey(stream, db, request->tenant, request->name, &found, error))
        return false;
    if (!rights)
        return stream_refuse(stream, INVALID, error, "a credential needs at least one right");
    if (found.exists)
        return stream_refuse(stream, ALREADY_EXISTS, error, "there is already a credential \"%s\"",
                             request->name);
    if (found.all >= CREDENTIALS_MAX)
        return stream_refuse(stream, CONFLICT, error, "there are already %d credentials",
                             CREDENTIALS_MAX);
    if (found.siblings >= TENANT_CREDENTIALS_MAX &&
        !credential_is_operator(&stream->caller.credential))
        return stream_refuse(
            stream, CONFLICT, error,
            "beyond %d credentials, an admin of the default tenant must create them",
            TENANT_CREDENTIALS_MAX);
    Token token;
    const bool created = create(stream, db, &found, rights, &token, error);
    explicit_bzero(&token, sizeof token);
    return created;
}

bool serve_credential_list(Stream *stream, Db *db, Error *error)
{
    const Credential *own = &stream->caller.credential;
    Credential *all;
    size_t count;
    if (!credentials_list(db, &all, &count, error))
        return false;
    Timbre__V1__CredentialList list = {MESSAGE(credential_list)};
    Timbre__V1__Rights *rights = arena_take(&db->sql.arena, count, sizeof *rights, error);
    if (!rights || !(list.credentials = messages_new(db, count, sizeof **list.credentials, error)))
        return false;
    for (size_t i = 0; i < count; i++) {
        rights[i] = rights_message(all[i].rights);
        if (credential_oversees(own, all[i].tenant))
            *list.credentials[list.n_credentials++] = (Timbre__V1__Credential){
                MESSAGE(credential), .name = all[i].name, .rights = &rights[i],
                .created_ms = (uint64_t)all[i].created_ms, .tenant = all[i].tenant_name};
    }
    return stream_reply(stream, REPLY(CREDENTIALS, .credentials = &list), error);
}

bool serve_credential_revoke(Stream *stream, Db *db, Error *error)
{
    const Timbre__V1__CredentialName *request = stream->request->credential_revoke;
    Survey found;
    if (!survey(stream, db, request->tenant, request->name, &found, error))
        return false;
    if (!found.exists)
        return stream_refuse(stream, NOT_FOUND, error, "there is no credential \"%s\"",
                             request->name);
    if (!found.other_admins && found.tenant.id == stream->caller.credential.tenant)
        return stream_refuse(
            stream, CONFLICT, error,
            "\"%s\" is the last credential with the admin right; create another first",
            request->name);
    stream->on_commit = stream_wake_upkeep;
    return credential_revoke(db, found.tenant.id, request->name, error) &&
           audit(stream, db, &found, "credential_revoke", request->name, error) &&
           stream_reply(stream, REPLY(DONE, .done = EMPTY), error);
}
