/* Fits the daemon's connections into the process's limit on open files. */
#pragma once

#include "server/runtime/config.h"
#include "server/runtime/log.h"

/* Raises that limit as far as it may, and lowers the limits of `config` that still exceed it. */
void file_limit_fit(Config *config, const Log *log);
