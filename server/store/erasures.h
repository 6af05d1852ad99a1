/* The voiceprints that any daemon has erased, read from the audit log. An erasure locks the whole
 * database, so no row with a higher number appears before its own. */
#pragma once

#include "server/store/db.h"

/* The number of the newest audit row. */
MUST_CHECK bool erasures_position(Db *db, int64_t *position, Error *error);

/* Gives the ids erased in a batch of rows after `*position`, one to a row, and advances it. */
MUST_CHECK bool erasures_read(Db *db, int64_t *position, Rows *ids, bool *more, Error *error);

/* Whether a voiceprint of this id has ever been erased. */
MUST_CHECK bool erasures_include(Db *db, const char *id, bool *erased, Error *error);
