/* Hourly counts of the audit log's rows, so that a report need not read them all. Each count also
 * says between which sequence numbers its rows lie, which makes the table a coarse index of the log
 * that costs a decision nothing. The newest rows are not counted yet, and are read from the log. */
#pragma once

#include "common/base/sex.h"
#include "server/store/db.h"

enum {
    HOUR_MS = 3600 * 1000,
    SPEECH_BINS = 7
};

/* Where each bin of the seconds of speech begins. */
extern const double SPEECH_BIN_SECONDS[SPEECH_BINS];

typedef struct {
    TenantId tenant;
    int64_t since_ms;
    int64_t until_ms; /* exclusive */
} Period;

/* The end of the next batch of rows to count; 0 until there is a whole one. */
MUST_CHECK bool tallies_find_batch(Db *db, int64_t *last, Error *error);

/* Counts that batch. It must have the whole database locked, so that no earlier row can appear. */
MUST_CHECK bool tallies_count_batch(Db *db, Error *error);

/* Deletes the counts whose rows have all expired. */
MUST_CHECK bool tallies_expire(Db *db, Error *error);

/* Both ends are included. */
typedef struct {
    int64_t first;
    int64_t last;
} SequenceRange;

/* Rows of either action, with that decision and reason. An empty text does not filter. */
typedef struct {
    const char *actions[2];
    const char *decision;
    const char *reason;
} RowKind;

#define ANY_ROW ((RowKind){{"", ""}, "", ""})

/* SQL for a RowKind in $4 to $7. */
#define OF_ROW_KIND                                                                                \
    " AND ($4 = '' OR action IN ($4, $5)) AND $6 IN ('', decision) AND $7 IN ('', reason)"

/* Disjoint ranges, in ascending order, that hold every such row of the period, among others. */
MUST_CHECK SequenceRange *tallies_find_rows(Db *db, Period period, RowKind kind, size_t *count,
                                            Error *error);

/* The start of the first hour that has a row; 0 if none has. */
MUST_CHECK bool tallies_earliest(Db *db, TenantId tenant, int64_t *time_ms, Error *error);

/* Rows of calls that are alike in all but the sums. */
typedef struct {
    int64_t step; /* from the period's first hour */
    const char *action;
    const char *decision;
    const char *reason;
    Sex sex; /* of the claimed speaker */
    int64_t speech_bin;
    double passing_rate;

    /* These leave out retries, and decisions that another was to follow. */
    int64_t count;
    double speech_seconds;
    int64_t impostor_trials;
    int64_t impostor_accepts;
    int64_t impostor_accepts_squared; /* call by call */
} Tally;

typedef void (*TallyVisit)(void *context, const Tally *tally);

/* Visits the verify and listen rows of exactly that period. Texts last until the task ends. */
MUST_CHECK bool tallies_read(Db *db, Period period, int64_t step_hours, TallyVisit visit,
                             void *context, Error *error);
