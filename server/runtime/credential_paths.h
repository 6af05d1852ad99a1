/* Paths written credential:NAME, for secrets that systemd hands to the service. */
#pragma once

#include "server/runtime/config.h"

/* Turns each into the path of NAME in $CREDENTIALS_DIRECTORY. */
MUST_CHECK bool credential_paths_resolve(Config *config, Error *error);
