#include <ctype.h>
#include <string.h>

#include "common/base/memory.h"
#include "server/operations/operations.h"

static const char *const ACTIONS[] = {
    "backup",
    "change_model",
    "credential_create",
    "credential_revoke",
    "damaged_record",
    "delete",
    "enroll",
    "expire",
    "flag",
    "flagged_remove",
    "identify",
    "issue_admin_token",
    "key_drop",
    "key_prepare",
    "key_rotate",
    "lift_opt_out",
    "listen",
    "lock",
    "migrate",
    "opt_out",
    "recalibrate",
    "reload",
    "same_voice",
    "unlock",
    "verify",
    "watchlist_add",
    "watchlist_hit",
    "watchlist_remove",
};

/* Commands are written "opt-out" and "key rotate". */
static bool spells(const char *text, const char *action)
{
    for (; *text; text++, action++)
        if ((strchr("- ", *text) ? '_' : tolower((uint8_t)*text)) != *action)
            return false;
    return !*action;
}

/* Turns `*action`, unless it is empty, into the stored spelling. */
static bool find_action(Stream *stream, const char **action, Error *error)
{
    Error known = {""};
    for (size_t i = 0; **action && i < COUNT_OF(ACTIONS); i++) {
        if (spells(*action, ACTIONS[i])) {
            *action = ACTIONS[i];
            return true;
        }
        const size_t used = strlen(known.message);
        snprintf(known.message + used, sizeof known.message - used, "%s%s", i ? ", " : "",
                 ACTIONS[i]);
    }
    return !**action ||
           stream_refuse(stream, INVALID, error, "the action must be one of %s", known.message);
}

static Timbre__V1__AuditRow describe(const AuditEntry *entry, Timbre__V1__Score *score)
{
    *score = score_message(entry->score);
    return (Timbre__V1__AuditRow){
        MESSAGE(audit_row),
        .sequence = (uint64_t)entry->sequence,
        .time_ms = (uint64_t)entry->time_ms,
        .credential = (char *)entry->credential,
        .action = (char *)entry->action,
        .reference = (char *)entry->reference,
        .id = (char *)speaker_name(entry->speaker),
        .decision = (char *)entry->decision,
        .reason = (char *)entry->reason,
        .score = entry->scored ? score : NULL,
        .speech_seconds = entry->speech_seconds,
        .model = (char *)entry->model,
        .detail = (char *)entry->detail,
        .bench = speaker_realm(entry->speaker) == REALM_BENCH,
    };
}

static bool read_page(Stream *stream, Db *db, size_t limit, AuditEntry **entries, size_t *count,
                      Error *error)
{
    const Timbre__V1__AuditQuery *query = stream->request->audit;
    const SpeakerId id = speaker_id(stream->caller.realm, query->id);
    AuditFilter filter = {
        .speaker = *query->id ? id.text : "",
        .reference = query->reference,
        .action = query->action,
        .since_ms = (int64_t)MIN(query->since_ms, INT64_MAX),
        .until_ms = (int64_t)MIN(query->until_ms, INT64_MAX),
        .beyond = (int64_t)MIN(query->cursor, INT64_MAX),
        .newest_first = query->newest_first,
        .limit = limit + 1,
    };
    return stream_check_name(stream, "the id", query->id, false, error) &&
           find_action(stream, &filter.action, error) &&
           audit_read(db, &filter, entries, count, error);
}

bool serve_audit(Stream *stream, Db *db, Error *error)
{
    const uint32_t asked = stream->request->audit->limit;
    const size_t limit = asked ? MIN(asked, PAGE_MAX_ROWS) : PAGE_USUAL_ROWS;
    AuditEntry *entries;
    size_t count;
    if (!read_page(stream, db, limit, &entries, &count, error))
        return false;
    Timbre__V1__AuditPage page = {MESSAGE(audit_page), .n_rows = MIN(count, limit)};
    Timbre__V1__Score *scores = arena_take(&db->sql.arena, page.n_rows, sizeof *scores, error);
    if (!scores || !(page.rows = messages_new(db, page.n_rows, sizeof **page.rows, error)))
        return false;
    for (size_t i = 0; i < page.n_rows; i++)
        *page.rows[i] = describe(&entries[i], &scores[i]);
    page.next = count > limit ? (uint64_t)entries[limit - 1].sequence : 0;
    return stream_reply(stream, REPLY(AUDIT, .audit = &page), error);
}
