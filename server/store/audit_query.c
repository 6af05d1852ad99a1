#include "server/store/audit_query.h"

#include <string.h>

#include "common/base/memory.h"

enum {
    NEAR_ROWS = 20000 /* that are simply read, before the tallies are asked where to look */
};

#define SELECT_ENTRIES                                                                             \
    "SELECT sequence, time_ms, credential, action, reference, speaker, decision, reason, score,"   \
    " threshold, log_likelihood_ratio, false_accept_rate, speech_seconds, model, detail,"          \
    " audio_seconds, message, finding, coalesce(mark, '') FROM audit"                              \
    " LEFT JOIN marks USING (sequence) WHERE tenant = $1"

static AuditEntry entry_from(const SqlValue *row)
{
    return (AuditEntry){
        .sequence = row[0].integer,
        .time_ms = row[1].integer,
        .credential = row[2].text,
        .action = row[3].text,
        .reference = row[4].text,
        .speaker = row[5].text,
        .decision = row[6].text,
        .reason = row[7].text,
        .scored = row[8].type != SQL_NULL,
        .score = {row[8].real, row[9].real, row[10].real, row[11].real},
        .speech_seconds = row[12].real,
        .model = row[13].text,
        .detail = row[14].text,
        .audio_seconds = row[15].real,
        .message = row[16].text,
        .finding = row[17].text,
        .mark = row[18].text,
    };
}

bool audit_find(Db *db, TenantId tenant, int64_t sequence, AuditEntry *entry, Error *error)
{
    Rows rows;
    if (!sql_query(&db->sql, SELECT_ENTRIES " AND sequence = $2", ARGS(INT(tenant), INT(sequence)),
                   &rows, error))
        return false;
    *entry = rows.count ? entry_from(rows.row[0]) : (AuditEntry){0};
    return true;
}

/* Daemons commit rows out of the order of their numbers. Once the transactions now under way are
 * over, though, no row below the present highest can still appear. */
static bool find_unread(Sql *sql, const AuditFilter *filter, SequenceRange *range, Error *error)
{
    Rows ends;
    if (!sql_query(sql, "SELECT (SELECT min(sequence) FROM audit), max(sequence) FROM audit",
                   NO_ARGS, &ends, error))
        return false;
    *range = (SequenceRange){ends.row[0][0].integer, ends.row[0][1].integer};
    if (filter->newest_first) {
        range->last = filter->beyond ? MIN(range->last, filter->beyond - 1) : range->last;
        return true;
    }
    range->first = MAX(range->first, MIN(filter->beyond, range->last) + 1);
    return !sql->dialect->shared || sql->in_transaction ||
           sql_end(sql, sql_begin(sql, (SqlLocks){0}, error), error);
}

typedef struct {
    AuditFilter filter; /* without NULLs */
    AuditEntry *entries;
    size_t count;
} Search;

static bool asks_for_marked(const AuditFilter *filter)
{
    return *filter->mark && strcmp(filter->mark, NO_MARK) != 0;
}

/* An unused filter becomes a constant comparison, so that a used one can use its index. */
static bool search_range(Db *db, Search *search, SequenceRange range, Error *error)
{
    const AuditFilter *filter = &search->filter;
    if (range.first > range.last || search->count == filter->limit)
        return true;
    char statement[1024];
    snprintf(statement, sizeof statement,
             SELECT_ENTRIES " AND time_ms >= $2 AND time_ms < $3" OF_ROW_KIND
                            " AND $8 = %s AND $9 = %s AND %s AND %s"
                            " AND sequence BETWEEN $12 AND $13 ORDER BY sequence %s LIMIT $14",
             *filter->speaker ? "speaker" : "''", *filter->reference ? "reference" : "''",
             *filter->finding ? "finding <> '' AND $10 IN ('" ANY_FINDING "', finding)"
                              : "$10 = ''",
             asks_for_marked(filter) ? "sequence IN (SELECT sequence FROM marks WHERE mark = $11)"
                                     : "($11 = '' OR mark IS NULL)",
             filter->newest_first ? "DESC" : "ASC");
    const Period period = filter->period;
    const RowKind kind = filter->kind;
    Rows rows;
    if (!sql_query(&db->sql, statement,
                   ARGS(INT(period.tenant), INT(period.since_ms), INT(period.until_ms),
                        TEXT(kind.actions[0]), TEXT(kind.actions[1]), TEXT(kind.decision),
                        TEXT(kind.reason), TEXT(filter->speaker), TEXT(filter->reference),
                        TEXT(filter->finding), TEXT(filter->mark), INT(range.first),
                        INT(range.last), INT(filter->limit - search->count)),
                   &rows, error))
        return false;
    for (size_t i = 0; i < rows.count; i++)
        search->entries[search->count++] = entry_from(rows.row[i]);
    return true;
}

/* For filters without an index. */
static bool search_by_tallies(Db *db, Search *search, SequenceRange unread, Error *error)
{
    const AuditFilter *filter = &search->filter;
    SequenceRange near = unread;
    if (filter->newest_first) {
        near.first = MAX(unread.first, unread.last - NEAR_ROWS);
        unread.last = near.first - 1;
    } else {
        near.last = MIN(unread.last, unread.first + NEAR_ROWS);
        unread.first = near.last + 1;
    }
    if (!search_range(db, search, near, error))
        return false;
    if (unread.first > unread.last || search->count == filter->limit)
        return true;
    size_t count;
    const SequenceRange *ranges =
        tallies_find_rows(db, filter->period, filter->kind, &count, error);
    for (size_t i = 0; ranges && i < count; i++) {
        const SequenceRange range = ranges[filter->newest_first ? count - 1 - i : i];
        if (!search_range(
                db, search,
                (SequenceRange){MAX(range.first, unread.first), MIN(range.last, unread.last)},
                error))
            return false;
    }
    return ranges != NULL;
}

bool audit_read(Db *db, const AuditFilter *filter, AuditEntry **entries, size_t *count,
                Error *error)
{
    Search search = {*filter, arena_take(&db->sql.arena, filter->limit, sizeof **entries, error),
                     0};
    AuditFilter *full = &search.filter;
    const char **texts[] = {
        &full->kind.actions[0], &full->kind.actions[1], &full->kind.decision, &full->kind.reason,
        &full->speaker,         &full->reference,       &full->finding,       &full->mark};
    for (size_t i = 0; i < COUNT_OF(texts); i++)
        *texts[i] = *texts[i] ? *texts[i] : "";
    full->period.until_ms = full->period.until_ms ? full->period.until_ms : INT64_MAX;
    const bool indexed =
        *full->speaker || *full->reference || *full->finding || asks_for_marked(full);
    SequenceRange unread;
    if (!search.entries || !find_unread(&db->sql, full, &unread, error) ||
        !(indexed ? search_range : search_by_tallies)(db, &search, unread, error))
        return false;
    *entries = search.entries;
    *count = search.count;
    return true;
}
