/* One thread's database connection, and the keys. What a store function returns by pointer lives
 * in the connection's arena until the task ends. Those that write run in the writer's transaction.
 */
#pragma once

#include "server/store/keyring.h"
#include "server/store/sql.h"

enum {
    NAME_BYTES = 130 /* holds any id, name or reference, with a realm's prefix and a NUL */
};

typedef struct {
    Sql sql;
    Keyring *keyring;
    int64_t now_ms; /* by the calendar, when the task began */
} Db;
