#include "client/cli/commands/commands.h"
#include "client/cli/output.h"
#include "client/cli/session.h"

static const Field ENROLLED[] = {
    {"Id", "id"},
    {"Enrolled", "enrolled_ms"},
    {"Updated", "updated_ms"},
    {"Last used", "used_ms"},
    {"Speech", "speech_seconds"},
    {"Recordings", "recordings"},
    {"Consent", "consent"},
    {"Model", "model"},
    {"Earlier model", "outdated"},
    {"Failed attempts", "failed_attempts"},
    {"Locked until", "locked_until_ms"},
    {"On the watchlist as", "listed_as"},
    {0},
};

static const Field OPTED_OUT[] = {{"Id", "id"}, {"Opted out", "opted_out_ms"}, {0}};

static bool run(Invocation *invocation, Error *error)
{
    Session *session = invocation->globals;
    const Reply *reply = session_ask(session, REQUEST(SHOW, .show = NAME(invocation->arguments[0])),
                                     REPLY(SPEAKER), error);
    if (reply)
        output_message(&reply->speaker->base, session->json,
                       reply->speaker->opted_out_ms ? OPTED_OUT : ENROLLED);
    return reply != NULL;
}

static const Field HOLDINGS[] = {{"HELD", "kind"}, {"NAME", "name"}, {"COUNT", "count"}, {0}};

static const Field AUDIT_ROWS[] = {
    {"TIME", "time_ms"},  {"ACTION", "action"}, {"DECISION", "decision"},
    {"REASON", "reason"}, {"SCORE", "score"},   {"REFERENCE", "reference"},
    {"BY", "credential"}, {"DETAIL", "detail"}, {0},
};

/* Appends them to `rows`, or if that is NULL prints them. */
static bool export_audit_rows(Session *session, char *id, json_t *rows, Error *error)
{
    Timbre__V1__AuditQuery *query = MESSAGE(AuditQuery, audit_query, .id = id, .limit = PAGE_ROWS);
    Listing listing = {false, "rows", AUDIT_ROWS, .if_empty = ""};
    do {
        const Reply *reply =
            session_ask(session, REQUEST(AUDIT, .audit = query), REPLY(AUDIT), error);
        if (!reply)
            return false;
        if (rows) {
            json_t *page = message_to_json(&reply->audit->base);
            json_array_extend(rows, json_object_get(page, "rows"));
            json_decref(page);
        } else {
            listing_add(&listing, &reply->audit->base);
        }
        query->cursor = reply->audit->next;
    } while (query->cursor);
    return true;
}

static bool run_export(Invocation *invocation, Error *error)
{
    Session *session = invocation->globals;
    char *id = invocation->arguments[0];
    const Reply *reply = session_ask(session, REQUEST(EXPORT_SPEAKER, .export_speaker = NAME(id)),
                                     REPLY(EXPORTED), error);
    if (!reply)
        return false;
    const Timbre__V1__Speaker *speaker = reply->exported->speaker;
    if (!session->json) {
        output_message(&speaker->base, false, speaker->enrolled_ms ? ENROLLED : OPTED_OUT);
        putchar('\n');
        listing_print(&(Listing){false, "holdings", HOLDINGS,
                                 .if_empty = "No voiceprint or fingerprint is held."},
                      &reply->exported->base);
        putchar('\n');
        return export_audit_rows(session, id, NULL, error);
    }
    json_t *document = message_to_json(&reply->exported->base), *rows = json_array();
    json_object_set_new(document, "audit", rows);
    const bool whole = export_audit_rows(session, id, rows, error);
    (whole ? output_json : json_delete)(document);
    return whole;
}

const Command export_command = {
    .name = "export",
    .arguments = "ID",
    .summary = "Show all that is held about one person, for a subject access request",
    .details = "It works after an erasure too, since the audit log remains. Voiceprints are "
               "described, not copied. "
               "Findings of fraud may name other people, so read it before handing it over.",
    .least_arguments = 1,
    .most_arguments = 1,
    .run = run_export,
};

const Command show_command = {
    .name = "show",
    .arguments = "ID",
    .summary = "Show what is on record about a speaker",
    .least_arguments = 1,
    .most_arguments = 1,
    .run = run,
};
