#include "server/store/marks.h"

#define COUNT_BY(column, rows)                                                                     \
    "SELECT " column ", count(*), count(*) FILTER (WHERE mark = '" MARK_FRAUD "'),"                \
    " count(*) FILTER (WHERE mark = '" MARK_GENUINE "') FROM audit LEFT JOIN marks"                \
    " USING (sequence) WHERE tenant = $1 AND time_ms >= $2 AND time_ms < $3 AND " column " <> ''"  \
    " AND " rows " GROUP BY 1 ORDER BY 1"

bool mark_set(Db *db, int64_t sequence, const char *mark, Error *error)
{
    if (!mark)
        return sql_run(&db->sql, "DELETE FROM marks WHERE sequence = $1", ARGS(INT(sequence)),
                       error);
    return sql_run(
        &db->sql,
        "INSERT INTO marks VALUES ($1, $2) ON CONFLICT (sequence) DO UPDATE SET mark = $2",
        ARGS(INT(sequence), TEXT(mark)), error);
}

static void read_count(const SqlValue *row, void *count)
{
    *(MarkCount *)count = (MarkCount){row[0].text, row[1].integer, row[2].integer, row[3].integer};
}

static MarkCount *count_marks(Db *db, const char *statement, Period period, size_t *count,
                              Error *error)
{
    return sql_select(&db->sql, statement,
                      ARGS(INT(period.tenant), INT(period.since_ms), INT(period.until_ms)),
                      read_count, sizeof(MarkCount), count, error);
}

MarkCount *marks_of_findings(Db *db, Period period, size_t *count, Error *error)
{
    return count_marks(db, COUNT_BY("finding", "true"), period, count, error);
}

MarkCount *marks_of_decisions(Db *db, Period period, size_t *count, Error *error)
{
    return count_marks(db, COUNT_BY("decision", "sequence IN (SELECT sequence FROM marks)"), period,
                       count, error);
}
