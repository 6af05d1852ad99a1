/* The first credential, whose token is in the state directory. */
#pragma once

#include "server/store/db.h"

/* Replaces the credential "admin" by one with every right, and writes its token to admin.token. */
MUST_CHECK bool admin_token_issue(Db *db, const Config *config, Error *error);

/* Only a daemon writes to its database, so a lost token is replaced by leaving a request in the
 * directory. This leaves one and tells the running daemon, if `*running`, then waits for it. */
MUST_CHECK bool admin_token_request(const Config *config, bool *running, Error *error);

bool admin_token_is_requested(const Config *config);

/* Call it once admin_token_issue is committed. */
void admin_token_clear_request(const Config *config);
