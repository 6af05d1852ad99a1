/* The events of calls that stay open. They are audit rows, each with the event as it was sent.
 * A random number tells apart calls that share a reference. */
#pragma once

#include "server/store/speakers.h"

#define CALL_LOG_ACTION "listen"
#define CALL_LOG_START "start" /* the reason in a call's first row, which has no event */

/* The number of the latest call with that reference, or 0. */
MUST_CHECK bool call_log_find(Db *db, TenantId tenant, const char *reference, int64_t *number,
                              Error *error);

/* Up to `limit` of a call's latest events, oldest first. */
MUST_CHECK bool call_log_read(Db *db, const char *reference, int64_t number, size_t limit,
                              Span **events, size_t *count, Error *error);
