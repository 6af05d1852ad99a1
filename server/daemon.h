/* The daemon's life: start, reload, drain and stop. */
#pragma once

#include "server/launch.h"

/* Checks all that can be checked without touching the state directory or a port. */
MUST_CHECK bool daemon_check(const Config *config, Error *error);

/* Serves until a signal stops it. */
MUST_CHECK bool daemon_run(const Launch *launch, const Config *config, Error *error);
