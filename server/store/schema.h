#pragma once

#include "server/store/sql.h"

/* Brings the tables up to this release's version, inside the caller's transaction. Refuses a
 * database of a later release. */
MUST_CHECK bool schema_migrate(Sql *sql, const Config *config, Error *error);
