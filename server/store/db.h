/* What the store's rules work on: one thread's connection, and the keys. Whatever a rule returns
 * by pointer lives in the connection's arena, until the task ends. A rule that writes runs inside
 * the writer's transaction. */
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
