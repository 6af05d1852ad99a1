#include <string.h>
#include <time.h>

#include "client/cli/commands/commands.h"
#include "client/cli/output.h"
#include "client/cli/session.h"
#include "common/base/memory.h"

typedef struct {
    char *id, *reference, *action;
    const char *since, *until;
    size_t limit;
    bool oldest_first;
} AuditSettings;

static const Option OPTIONS[] = {
    {"id", "ID", "Only rows about this speaker", OPTION_TEXT,
     .offset = offsetof(AuditSettings, id)},
    {"reference", "TEXT", "Only rows with this call reference", OPTION_TEXT,
     .offset = offsetof(AuditSettings, reference)},
    {"action", "ACTION", "Only this action, such as verify or opt-out", OPTION_TEXT,
     .offset = offsetof(AuditSettings, action)},
    {"since", "TIME", "Only rows from this time on", OPTION_TEXT,
     .offset = offsetof(AuditSettings, since)},
    {"until", "TIME", "Only rows before this time", OPTION_TEXT,
     .offset = offsetof(AuditSettings, until)},
    {"limit", "N|all", "Stop after this many rows", OPTION_COUNT, offsetof(AuditSettings, limit),
     .zero_word = "all"},
    {"oldest-first", NULL, "Start with the oldest row instead of the newest",
     .offset = offsetof(AuditSettings, oldest_first)},
    {0},
};

static const Field COLUMNS[] = {
    {"TIME", "time_ms"},
    {"CREDENTIAL", "credential"},
    {"ACTION", "action"},
    {"ID", "id"},
    {"DECISION", "decision"},
    {"REASON", "reason"},
    {"SCORE", "score"},
    {"SPEECH", "speech_seconds"},
    {"REFERENCE", "reference"},
    {"DETAIL", "detail"},
    {0},
};

static bool parse_time(const char *text, uint64_t *time_ms, Error *error)
{
    static const char *const FORMATS[] = {
        "%Y-%m-%d",       "%Y-%m-%dT%H:%M",    "%Y-%m-%dT%H:%M:%S",   "%Y-%m-%dT%H:%M:%S%z",
        "%Y-%m-%d %H:%M", "%Y-%m-%d %H:%M:%S", "%Y-%m-%d %H:%M:%S%z",
    };
    for (size_t i = 0; text && i < COUNT_OF(FORMATS); i++) {
        struct tm fields = {0};
        const char *end = strptime(text, FORMATS[i], &fields);
        const long offset_seconds = fields.tm_gmtoff;
        const int day = fields.tm_mday;
        const time_t seconds = timegm(&fields) - offset_seconds;
        if (end && !*end && fields.tm_mday == day && seconds >= 0) {
            *time_ms = MAX((uint64_t)seconds * 1000, 1); /* 0 would mean no filter */
            return true;
        }
    }
    return !text ||
           error_set(error, "'%s' is not a time such as 2027-01-31 or 2027-01-31T14:30:00Z", text);
}

static bool print_rows(Session *session, Timbre__V1__AuditQuery *query, size_t limit, Error *error)
{
    Listing listing = {session->json, "rows", COLUMNS, .if_empty = "No audit rows match."};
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
                .action = settings->action, .newest_first = !settings->oldest_first);
    return parse_time(settings->since, &query->since_ms, error) &&
           parse_time(settings->until, &query->until_ms, error) &&
           print_rows(invocation->globals, query, settings->limit ? settings->limit : SIZE_MAX,
                      error);
}

const Command audit_command = {
    .name = "audit",
    .summary = "Show the record of decisions and changes",
    .details = "TIME is a date, or a date and time as in 2027-01-31T14:30:00+01:00; without a zone "
               "it is UTC. --json has every field of a row.",
    .options = OPTIONS,
    .defaults = &(const AuditSettings){.limit = 100},
    .settings_size = sizeof(AuditSettings),
    .run = run,
};
