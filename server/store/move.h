/* Moving a deployment from SQLite to PostgreSQL, and keeping a state directory from being served
 * with the store that it does not belong to, which would lose or revive customers. */
#pragma once

#include "server/runtime/config.h"

/* Copies every row in one transaction, reads them all back, and then renames the SQLite file. If
 * it is interrupted, run it again. It writes a line to `report` for each table. */
MUST_CHECK bool move_to_postgresql(const Config *config, FILE *report, Error *error);

/* Before opening the store, before setting up an empty one, and once it is open. */
MUST_CHECK bool move_check_store(const Config *config, Error *error);
MUST_CHECK bool move_check_empty_store(const Config *config, Error *error);
MUST_CHECK bool move_note_store(const Config *config, Error *error);
