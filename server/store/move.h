/* Moves a deployment from SQLite to PostgreSQL. */
#pragma once

#include "server/runtime/config.h"

/* Copies every row in one transaction, reads them all back, and then renames the SQLite file. If
 * it is interrupted, run it again. It writes a line to `report` for each table. */
MUST_CHECK bool move_to_postgresql(const Config *config, FILE *report, Error *error);
