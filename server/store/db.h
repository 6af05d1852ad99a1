/* One thread's database connection, and the keys. What a store function returns by pointer lives
 * in the connection's arena until the task ends. Those that write run in the writer's transaction.
 */
#pragma once

#include "server/store/damage.h"
#include "server/store/keyring.h"
#include "server/store/sql.h"
#include "server/store/tenant_id.h"

typedef struct {
    Sql sql;
    Keyring *keyring;
    Damage *damage;
    bool met_damage; /* a call failed only because a record is damaged; whoever handles that clears
                        it */
    bool shared_scope; /* the task does not lock the whole database */
    int64_t now_ms;    /* by the calendar, when the task began */
} Db;
