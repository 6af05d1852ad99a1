#include <ctype.h>
#include <string.h>

#include "common/base/memory.h"
#include "server/operations/operations.h"
#include "server/store/audit_query.h"
#include "server/store/call_log.h"
#include "server/store/marks.h"

static const char *const ACTIONS[] = {
    "backup",
    "change_model",
    "credential_create",
    "credential_revoke",
    "damaged_record",
    "delete",
    "enroll",
    "expire",
    "export",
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
    "mark",
    "migrate",
    "opt_out",
    "recalibrate",
    "reload",
    "same_voice",
    "staff_add",
    "staff_remove",
    "tenant_create",
    "tenant_delete",
    "tenant_set",
    "unlock",
    "verify",
    "watchlist_add",
    "watchlist_hit",
    "watchlist_remove",
    NULL,
};

static const char *const DECISIONS[] = {"accept", "reject", "inconclusive", NULL};
static const char *const FINDINGS[] = {
    "watchlist", "replay", "speaker_change", "same_voice", "many_ids", ANY_FINDING, NULL};
static const char *const MARKS[] = {MARK_FRAUD, MARK_GENUINE, NO_MARK, NULL};

/* Commands are written "opt-out" and "key rotate". */
static bool spells(const char *text, const char *word)
{
    for (; *text; text++, word++)
        if ((strchr("- ", *text) ? '_' : tolower((uint8_t)*text)) != *word)
            return false;
    return !*word;
}

/* Turns `*text`, unless it is empty, into the stored spelling. */
static bool find_word(Stream *stream, const char *what, const char *const *words, const char **text,
                      Error *error)
{
    Error known = {""};
    for (size_t i = 0; **text && words[i]; i++) {
        if (spells(*text, words[i])) {
            *text = words[i];
            return true;
        }
        const size_t used = strlen(known.message);
        snprintf(known.message + used, sizeof known.message - used, "%s%s", i ? ", " : "",
                 words[i]);
    }
    return !**text ||
           stream_refuse(stream, INVALID, error, "the %s must be one of %s", what, known.message);
}

/* The protocol's reasons, and those of rows that are no answer. */
static bool find_reason(Stream *stream, Db *db, const char **reason, Error *error)
{
    static const char *const OTHERS[] = {"abandoned", CALL_LOG_START, "speaker_change", "end",
                                         NULL};
    const ProtobufCEnumDescriptor *type = &timbre__v1__reason__descriptor;
    const size_t count = type->n_values - 1;
    WireLabel *labels = arena_take(&db->sql.arena, count, sizeof *labels, error);
    const char **words = arena_take(&db->sql.arena, count + COUNT_OF(OTHERS), sizeof *words, error);
    if (!labels || !words)
        return false;
    for (size_t i = 0; i < count; i++) {
        labels[i] = wire_label(type, type->values[i + 1].value);
        words[i] = labels[i].text;
    }
    memcpy(words + count, OTHERS, sizeof OTHERS);
    return find_word(stream, "reason", words, reason, error);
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
        .audio_seconds = entry->audio_seconds,
        .message = (char *)entry->message,
        .finding = (char *)entry->finding,
        .mark = (char *)entry->mark,
        .bench = speaker_tenant(entry->speaker) == TENANT_BENCH,
    };
}

static bool read_page(Stream *stream, Db *db, size_t limit, AuditEntry **entries, size_t *count,
                      Error *error)
{
    const Timbre__V1__AuditQuery *query = stream->request->audit;
    const SpeakerId id = speaker_id(stream->caller.tenant, query->id);
    AuditFilter filter = {
        .speaker = *query->id ? id.text : "",
        .reference = query->reference,
        .period = {stream->caller.tenant, (int64_t)MIN(query->since_ms, INT64_MAX),
                   (int64_t)MIN(query->until_ms, INT64_MAX)},
        .kind = {{query->action}, query->decision, query->reason},
        .finding = query->finding,
        .mark = query->mark,
        .beyond = (int64_t)MIN(query->cursor, INT64_MAX),
        .newest_first = query->newest_first,
        .limit = limit + 1,
    };
    if (query->calls && !*query->action)
        filter.kind = (RowKind){{"verify", CALL_LOG_ACTION}, query->decision, query->reason};
    if (!*query->finding && !(stream->caller.credential.rights & RIGHTS_TO_REVIEW))
        return stream_refuse(
            stream, FORBIDDEN, error,
            "the credential \"%s\" lacks the review right, and may ask only for findings",
            stream->caller.credential.name);
    return stream_check_name(stream, "the id", query->id, false, error) &&
           find_word(stream, "action", ACTIONS, &filter.kind.actions[0], error) &&
           find_word(stream, "decision", DECISIONS, &filter.kind.decision, error) &&
           find_reason(stream, db, &filter.kind.reason, error) &&
           find_word(stream, "finding", FINDINGS, &filter.finding, error) &&
           find_word(stream, "mark", MARKS, &filter.mark, error) &&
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
