/* The events of calls that stay open. They are audit rows, each with the event as it was sent. */
#pragma once

#include "server/store/speakers.h"

#define CALL_LOG_ACTION "listen"
#define CALL_LOG_START "start" /* the reason in a call's first row, which has no event */

/* Up to `limit` of the latest events of the latest call with that reference, oldest first.
 * `*found` is false if there is no such call. */
MUST_CHECK bool call_log_read(Db *db, Realm realm, const char *reference, size_t limit,
                              Span **events, size_t *count, bool *found, Error *error);
