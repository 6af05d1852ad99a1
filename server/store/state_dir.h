/* The state directory, which one daemon uses at a time. */
#pragma once

#include <limits.h>
#include <sys/types.h>

#include "server/runtime/config.h"

#define SQLITE_FILE "timbre.db"
#define TOKEN_FILE "admin.token"
#define SNAPSHOT_FILE "backup.partial" /* exists only while a backup is being made */

typedef struct {
    char text[PATH_MAX];
} Path;

Path state_path(const Config *config, const char *name);
bool state_has(const Config *config, const char *name);

typedef struct {
    int directory_fd;
    int file_fd;
} StateLock;

/* Creates the directory if need be. Call state_unlock even after a failure. */
MUST_CHECK bool state_lock(const Config *config, StateLock *lock, Error *error);
void state_unlock(StateLock *lock);

/* `*pid` is 0 if it cannot be told. */
MUST_CHECK bool state_find_daemon(const Config *config, bool *running, pid_t *pid, Error *error);

/* Removes the snapshot's name, and the journal that a failed one leaves. */
void state_remove_snapshot(const Config *config);
