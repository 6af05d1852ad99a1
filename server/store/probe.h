/* Shows that the store can commit a write now. */
#pragma once

#include "server/store/db.h"

/* In a transaction, which may be a shared one. It leaves nothing behind. */
MUST_CHECK bool probe_write(Db *db, Error *error);
