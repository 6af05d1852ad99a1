#include "client/cli/commands/commands.h"
#include "client/cli/output.h"
#include "client/cli/period.h"
#include "client/cli/session.h"
#include "common/base/memory.h"

typedef struct {
    char *id, *reference, *action, *decision, *reason, *finding, *mark;
    const char *since, *until;
    size_t limit;
    bool oldest_first, csv;
} AuditSettings;

static const Option OPTIONS[] = {
    {"id", "ID", "Only rows about this speaker", OPTION_TEXT,
     .offset = offsetof(AuditSettings, id)},
    {"reference", "TEXT", "Only rows with this call reference", OPTION_TEXT,
     .offset = offsetof(AuditSettings, reference)},
    {"action", "ACTION", "Only this action, such as verify or opt-out", OPTION_TEXT,
     .offset = offsetof(AuditSettings, action)},
    {"decision", "DECISION", "Only accept, reject or inconclusive", OPTION_TEXT,
     .offset = offsetof(AuditSettings, decision)},
    {"reason", "REASON", "Only this reason, such as mismatch or too-noisy", OPTION_TEXT,
     .offset = offsetof(AuditSettings, reason)},
    {"finding", "KIND", "Only watchlist, replay, speaker-change, same-voice, many-ids or any",
     OPTION_TEXT, .offset = offsetof(AuditSettings, finding)},
    {"mark", "MARK", "Only rows marked fraud, genuine or none", OPTION_TEXT,
     .offset = offsetof(AuditSettings, mark)},
    {"since", "TIME", "Only rows from this time on", OPTION_TEXT,
     .offset = offsetof(AuditSettings, since)},
    {"until", "TIME", "Only rows before this time", OPTION_TEXT,
     .offset = offsetof(AuditSettings, until)},
    {"limit", "N|all", "Stop after this many rows", OPTION_COUNT, offsetof(AuditSettings, limit),
     .zero_word = "all"},
    {"oldest-first", NULL, "Start with the oldest row instead of the newest",
     .offset = offsetof(AuditSettings, oldest_first)},
    {"csv", NULL, "Print every field, for a spreadsheet", .offset = offsetof(AuditSettings, csv)},
    {0},
};

static const Field COLUMNS[] = {
    {"ROW", "sequence"},
    {"TIME", "time_ms"},
    {"CREDENTIAL", "credential"},
    {"ACTION", "action"},
    {"ID", "id"},
    {"DECISION", "decision"},
    {"REASON", "reason"},
    {"SCORE", "score"},
    {"SPEECH", "speech_seconds"},
    {"REFERENCE", "reference"},
    {"MARK", "mark"},
    {"DETAIL", "detail"},
    {0},
};

static bool print_rows(Session *session, Timbre__V1__AuditQuery *query,
                       const AuditSettings *settings, Error *error)
{
    const size_t limit = settings->limit ? settings->limit : SIZE_MAX;
    Listing listing = {session->json, "rows", COLUMNS, "No audit rows match.",
                       .csv = settings->csv};
    if (listing.csv && listing.json)
        return error_set(error, "give --csv or --json, not both");
    do {
        query->limit = (uint32_t)MIN(PAGE_ROWS, limit - listing.rows);
        const Reply *reply =
            session_ask(session, REQUEST(AUDIT, .audit = query), REPLY(AUDIT), error);
        if (!reply)
            return false;
        listing_add(&listing, &reply->audit->base);
        session->printed = true;
        query->cursor = reply->audit->next;
    } while (query->cursor && listing.rows < limit);
    listing_finish(&listing);
    if (query->cursor) {
        fflush(stdout);
        fprintf(stderr, "Stopped at %zu row%s; --limit all shows the rest.\n", listing.rows,
                listing.rows == 1 ? "" : "s");
    }
    return true;
}

static bool run(Invocation *invocation, Error *error)
{
    const AuditSettings *settings = invocation->settings;
    Timbre__V1__AuditQuery *query =
        MESSAGE(AuditQuery, audit_query, .id = settings->id, .reference = settings->reference,
                .action = settings->action, .decision = settings->decision,
                .reason = settings->reason, .finding = settings->finding, .mark = settings->mark,
                .newest_first = !settings->oldest_first);
    return period_parse_time(settings->since, &query->since_ms, error) &&
           period_parse_time(settings->until, &query->until_ms, error) &&
           print_rows(invocation->globals, query, settings, error);
}

const Command audit_command = {
    .name = "audit",
    .summary = "Show the record of decisions and changes",
    .details = TIME_HELP " --json has every field of a row.",
    .options = OPTIONS,
    .defaults = &(const AuditSettings){.limit = 100},
    .settings_size = sizeof(AuditSettings),
    .run = run,
};
