#include <string.h>

#include "server/operations/operations.h"

typedef struct {
    Credential *all;
    size_t count;
    const Credential *named; /* may be NULL */
    size_t other_admins;
} Survey;

static bool survey(Stream *stream, Db *db, const char *name, Survey *found, Error *error)
{
    *found = (Survey){0};
    if (!stream_check_name(stream, "the name", name, true, error) ||
        !credentials_list(db, &found->all, &found->count, error))
        return false;
    for (const Credential *credential = found->all; credential < found->all + found->count;
         credential++) {
        if (strcmp(credential->name, name) == 0)
            found->named = credential;
        else
            found->other_admins += (credential->rights & RIGHT_ADMIN) != 0;
    }
    return true;
}

static bool create(Stream *stream, Db *db, unsigned rights, Token *token, Error *error)
{
    char *name = stream->request->credential_create->name;
    char detail[2 * NAME_BYTES];
    snprintf(detail, sizeof detail, "%s: %s", name, rights_text(rights, " ").text);
    Timbre__V1__Rights granted = rights_message(rights);
    Timbre__V1__Credential message = {MESSAGE(credential), .name = name, .rights = &granted,
                                      .created_ms = (uint64_t)db->now_ms, .token = token->text};
    return credential_create(db, name, rights, token, error) &&
           stream_audit(stream, db, (AuditEntry){.action = "credential_create", .detail = detail},
                        error) &&
           stream_reply(stream, REPLY(CREDENTIAL, .credential = &message), error);
}

bool serve_credential_create(Stream *stream, Db *db, Error *error)
{
    const Timbre__V1__CredentialCreate *request = stream->request->credential_create;
    const unsigned rights = rights_of_message(request->rights);
    Survey found;
    if (!survey(stream, db, request->name, &found, error))
        return false;
    if (!rights)
        return stream_refuse(stream, INVALID, error, "a credential needs at least one right");
    if (found.named)
        return stream_refuse(stream, ALREADY_EXISTS, error, "there is already a credential \"%s\"",
                             request->name);
    if (found.count >= CREDENTIALS_MAX)
        return stream_refuse(stream, CONFLICT, error, "there are already %d credentials",
                             CREDENTIALS_MAX);
    Token token;
    const bool created = create(stream, db, rights, &token, error);
    explicit_bzero(&token, sizeof token);
    return created;
}

bool serve_credential_list(Stream *stream, Db *db, Error *error)
{
    Credential *all;
    size_t count;
    if (!credentials_list(db, &all, &count, error))
        return false;
    Timbre__V1__CredentialList list = {MESSAGE(credential_list), .n_credentials = count};
    Timbre__V1__Rights *rights = arena_take(&db->sql.arena, count, sizeof *rights, error);
    if (!rights || !(list.credentials = messages_new(db, count, sizeof **list.credentials, error)))
        return false;
    for (size_t i = 0; i < count; i++) {
        rights[i] = rights_message(all[i].rights);
        *list.credentials[i] =
            (Timbre__V1__Credential){MESSAGE(credential), .name = all[i].name, .rights = &rights[i],
                                     .created_ms = (uint64_t)all[i].created_ms};
    }
    return stream_reply(stream, REPLY(CREDENTIALS, .credentials = &list), error);
}

static void end_sessions(Stream *stream)
{
    sem_post(&stream->service->upkeep_due);
}

bool serve_credential_revoke(Stream *stream, Db *db, Error *error)
{
    const char *name = stream->request->credential_revoke->name;
    Survey found;
    if (!survey(stream, db, name, &found, error))
        return false;
    if (!found.named)
        return stream_refuse(stream, NOT_FOUND, error, "there is no credential \"%s\"", name);
    if (!found.other_admins)
        return stream_refuse(
            stream, CONFLICT, error,
            "\"%s\" is the last credential with the admin right; create another first", name);
    stream->on_commit = end_sessions;
    return credential_revoke(db, name, error) &&
           stream_done(stream, db, (AuditEntry){.action = "credential_revoke", .detail = name},
                       error);
}
