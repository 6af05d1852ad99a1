/* What analysts have confirmed about decisions and findings. A mark goes when its audit row does.
 */
#pragma once

#include "server/store/tallies.h"

#define MARK_FRAUD "fraud"
#define MARK_GENUINE "genuine"

/* A NULL mark removes the row's. */
MUST_CHECK bool mark_set(Db *db, int64_t sequence, const char *mark, Error *error);

typedef struct {
    const char *name;
    int64_t count;
    int64_t fraud;
    int64_t genuine;
} MarkCount;

/* The period's findings by their kind, and its marked decisions by the decision. */
MUST_CHECK MarkCount *marks_of_findings(Db *db, Period period, size_t *count, Error *error);
MUST_CHECK MarkCount *marks_of_decisions(Db *db, Period period, size_t *count, Error *error);
