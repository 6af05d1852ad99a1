/* The state directory, which one daemon uses at a time. */
#pragma once

#include <limits.h>

#include "server/store/db.h"

#define SNAPSHOT_FILE "backup.partial" /* exists only while a backup is being made */

typedef struct {
    char text[PATH_MAX];
} Path;

Path state_path(const Config *config, const char *name);

/* Creates the directory if need be, and locks it for as long as `*lock_fd` is open. */
MUST_CHECK bool state_lock(const Config *config, int *lock_fd, Error *error);

/* Replaces the credential "admin" by one with every right, and writes its token to admin.token. */
MUST_CHECK bool admin_token_issue(Db *db, const Config *config, Error *error);

/* Only a daemon writes to its database, so a lost token is replaced by leaving a request in the
 * directory. This leaves one and tells the running daemon, if `*running`, then waits for it. */
MUST_CHECK bool admin_token_request(const Config *config, bool *running, Error *error);

bool admin_token_is_requested(const Config *config);

/* Call it once admin_token_issue is committed. */
void admin_token_clear_request(const Config *config);
