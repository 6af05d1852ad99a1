/* Reading, checking and printing the daemon's settings. */
#pragma once

#include <stdio.h>

#include "server/runtime/settings.h"

void config_init(Config *config);

/* Errors name the key, and never repeat a text value, which may hold a password. */
MUST_CHECK bool config_set(Config *config, const char *key, const char *value, Error *error);

/* Reads an INI file over `config`, naming the line in errors. `check` may be NULL. */
MUST_CHECK bool config_read(Config *config, const char *path, SettingCheck check, Error *error);

/* Checks the settings against each other, and works out those left to the daemon. */
MUST_CHECK bool config_finish(Config *config, Error *error);

/* Writes an annotated configuration file with every setting at its default, commented out. */
void config_print_reference(FILE *out);

/* The next key from `*index` on that differs and that a reload does not apply, or NULL. */
const char *config_next_needing_restart(const Config *running, const Config *read, size_t *index);
