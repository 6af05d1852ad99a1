#include "server/store/tallies.h"

#include "common/base/memory.h"

enum {
    BATCH_ROWS = 500 /* few, since decisions wait for the writer meanwhile */
};

/* A decision at a look has just over 3, 6, 12 or 24 s. These bounds are stored, as bin numbers. */
const double SPEECH_BIN_SECONDS[SPEECH_BINS] = {0, 3, 5, 8, 11, 16, 24};
#define SPEECH_BIN                                                                                 \
    "CASE WHEN a.speech_seconds < 3 THEN 0 WHEN a.speech_seconds < 5 THEN 1"                       \
    " WHEN a.speech_seconds < 8 THEN 2 WHEN a.speech_seconds < 11 THEN 3"                          \
    " WHEN a.speech_seconds < 16 THEN 4 WHEN a.speech_seconds < 24 THEN 5 ELSE 6 END"

#define TALLIED "(SELECT tallied FROM deployment)"
#define KIND "action, decision, reason, sex, speech_bin, passing_rate"
#define COLUMNS "tenant, hour, " KIND ", calls, speech_seconds, trials, accepts, squares"

/* Audit rows as tallies of one row each, with those columns and the sequence number. */
#define ROWS_AS_TALLIES(condition)                                                                 \
    "SELECT a.tenant, time_ms / 3600000 AS hour, action, decision, reason, coalesce((SELECT sex"   \
    " FROM speakers WHERE id = speaker), 0) AS sex, " SPEECH_BIN " AS speech_bin, passing_rate,"   \
    " CASE WHEN detail IN ('retry', 'pending') THEN 0 ELSE 1 END AS calls, a.speech_seconds,"      \
    " impostor_trials AS trials, impostor_accepts AS accepts,"                                     \
    " impostor_accepts * impostor_accepts AS squares, sequence FROM audit AS a WHERE " condition

/* PostgreSQL's sum of integers is a decimal number. */
#define TOTAL(term) "CAST(sum(" term ") AS bigint)"
/* clang-format off */
#define SUMS_OF(weight) \
    TOTAL("calls") ", sum(speech_seconds" weight "), " TOTAL("trials" weight) ", " \
    TOTAL("accepts" weight) ", " TOTAL("squares" weight)
/* clang-format on */

/* With a Period in $1 to $3. */
#define ROW_IN_PERIOD "a.tenant = $1 AND time_ms >= $2 AND time_ms < $3"
#define HOUR_IN_PERIOD "tenant = $1 AND hour >= $2 / 3600000 AND hour <= ($3 - 1) / 3600000"
#define PERIOD_ARGS(period) INT((period).tenant), INT((period).since_ms), INT((period).until_ms)

bool tallies_find_batch(Db *db, int64_t *last, Error *error)
{
    return sql_integer(&db->sql,
                       "SELECT sequence FROM audit WHERE sequence > " TALLIED
                       " ORDER BY sequence LIMIT 1 OFFSET $1",
                       ARGS(INT(BATCH_ROWS - 1)), last, error);
}

bool tallies_count_batch(Db *db, Error *error)
{
    /* clang-format off */
    static const char COUNT[] =
        "INSERT INTO tallies SELECT tenant, hour, " KIND ", " SUMS_OF(" * calls") ","
        " min(sequence), max(sequence)"
        " FROM (" ROWS_AS_TALLIES("sequence > " TALLIED " AND sequence <= $1") ") AS batch"
        " GROUP BY tenant, hour, " KIND
        " ON CONFLICT (tenant, hour, " KIND ") DO UPDATE SET"
        " calls = tallies.calls + excluded.calls,"
        " speech_seconds = tallies.speech_seconds + excluded.speech_seconds,"
        " trials = tallies.trials + excluded.trials,"
        " accepts = tallies.accepts + excluded.accepts,"
        " squares = tallies.squares + excluded.squares, last_row = excluded.last_row";
    /* clang-format on */
    int64_t last;
    return tallies_find_batch(db, &last, error) &&
           (!last ||
            (sql_run(&db->sql, COUNT, ARGS(INT(last)), error) &&
             sql_run(&db->sql, "UPDATE deployment SET tallied = $1", ARGS(INT(last)), error)));
}

bool tallies_expire(Db *db, Error *error)
{
    return sql_run(&db->sql,
                   "DELETE FROM tallies WHERE last_row < (SELECT min(sequence) FROM audit)",
                   NO_ARGS, error);
}

static void read_range(const SqlValue *row, void *range)
{
    *(SequenceRange *)range = (SequenceRange){row[0].integer, row[1].integer};
}

/* One statement, so that no row is counted between the two parts. Hours overlap on a cluster, and
 * when the calendar is set back. */
SequenceRange *tallies_find_rows(Db *db, Period period, RowKind kind, size_t *count, Error *error)
{
    size_t hours;
    SequenceRange *ranges =
        sql_select(&db->sql,
                   "SELECT min(first_row), max(last_row) FROM tallies"
                   " WHERE " HOUR_IN_PERIOD OF_ROW_KIND " GROUP BY hour"
                   " UNION ALL SELECT tallied + 1, $8 FROM deployment ORDER BY 1",
                   ARGS(PERIOD_ARGS(period), TEXT(kind.actions[0]), TEXT(kind.actions[1]),
                        TEXT(kind.decision), TEXT(kind.reason), INT(INT64_MAX)),
                   read_range, sizeof *ranges, &hours, error);
    *count = 0;
    for (size_t i = 0; ranges && i < hours; i++) {
        if (*count && ranges[i].first - 1 <= ranges[*count - 1].last)
            ranges[*count - 1].last = MAX(ranges[*count - 1].last, ranges[i].last);
        else
            ranges[(*count)++] = ranges[i];
    }
    return ranges;
}

bool tallies_earliest(Db *db, TenantId tenant, int64_t *time_ms, Error *error)
{
    return sql_integer(&db->sql,
                       "SELECT min(hour) * 3600000 FROM (SELECT min(hour) AS hour FROM tallies"
                       " WHERE tenant = $1 UNION ALL SELECT time_ms / 3600000 FROM audit"
                       " WHERE tenant = $1 AND sequence > " TALLIED ") AS hours",
                       ARGS(INT(tenant)), time_ms, error);
}

typedef struct {
    int64_t first_hour;
    int64_t step_hours;
    TallyVisit visit;
    void *context;
} Reading;

/* With the first hour in $4 and the hours of a step in $5. */
#define SUMMED(tallies, weight)                                                                    \
    "SELECT (hour - $4) / $5, " KIND                                                               \
    ", " SUMS_OF(weight) " FROM (" tallies ") AS parts"                                            \
                         " WHERE action IN ('verify', 'listen') GROUP BY 1, " KIND

static bool read_sums(Db *db, const Reading *reading, const char *statement, Period period,
                      SequenceRange range, Error *error)
{
    SqlValue arguments[] = {PERIOD_ARGS(period), INT(reading->first_hour), INT(reading->step_hours),
                            INT(range.first),    INT(range.last),          {.type = SQL_END}};
    Rows rows;
    if (!sql_query(&db->sql, statement, arguments, &rows, error))
        return false;
    for (size_t i = 0; i < rows.count; i++) {
        const SqlValue *row = rows.row[i];
        reading->visit(reading->context,
                       &(Tally){row[0].integer, row[1].text, row[2].text, row[3].text,
                                (Sex)row[4].integer, row[5].integer, row[6].real, row[7].integer,
                                row[8].real, row[9].integer, row[10].integer, row[11].integer});
    }
    return true;
}

/* A part of an hour is counted from the log. */
static bool read_rows(Db *db, const Reading *reading, Period period, Error *error)
{
    static const char STATEMENT[] =
        SUMMED(ROWS_AS_TALLIES("sequence BETWEEN $6 AND $7 AND " ROW_IN_PERIOD), " * calls");
    if (period.since_ms >= period.until_ms)
        return true;
    size_t count;
    const SequenceRange *ranges = tallies_find_rows(db, period, ANY_ROW, &count, error);
    for (size_t i = 0; ranges && i < count; i++)
        if (!read_sums(db, reading, STATEMENT, period, ranges[i], error))
            return false;
    return ranges != NULL;
}

/* One statement, for the same reason as in tallies_find_rows. */
static bool read_hours(Db *db, const Reading *reading, Period period, Error *error)
{
    static const char STATEMENT[] = SUMMED(
        "SELECT " COLUMNS " FROM tallies WHERE " HOUR_IN_PERIOD " UNION ALL SELECT " COLUMNS
        " FROM (" ROWS_AS_TALLIES("sequence > " TALLIED " AND " ROW_IN_PERIOD) ") AS newest"
                                                                               " WHERE calls = 1",
        "");
    return read_sums(db, reading, STATEMENT, period, (SequenceRange){0}, error);
}

bool tallies_read(Db *db, Period period, int64_t step_hours, TallyVisit visit, void *context,
                  Error *error)
{
    const Reading reading = {period.since_ms / HOUR_MS, step_hours, visit, context};
    const Period whole = {period.tenant, (period.since_ms + HOUR_MS - 1) / HOUR_MS * HOUR_MS,
                          period.until_ms / HOUR_MS * HOUR_MS};
    if (whole.since_ms >= whole.until_ms)
        return read_rows(db, &reading, period, error);
    return read_rows(db, &reading, (Period){period.tenant, period.since_ms, whole.since_ms},
                     error) &&
           read_hours(db, &reading, whole, error) &&
           read_rows(db, &reading, (Period){period.tenant, whole.until_ms, period.until_ms}, error);
}
