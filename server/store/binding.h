/* Keeps a state directory from being served with a store that it does not belong to, which would
 * lose customers or bring erased ones back. */
#pragma once

#include "server/runtime/config.h"

#define SQLITE_FILE "timbre.db"

/* Before opening the store, before setting up an empty one, and once it is open. */
MUST_CHECK bool binding_check(const Config *config, Error *error);
MUST_CHECK bool binding_check_empty(const Config *config, Error *error);
MUST_CHECK bool binding_record(const Config *config, Error *error);
