/* Where the shipped model is. */
#pragma once

#include <limits.h>

/* Looks beside the running program, installed or in its build directory, so that an installation
 * can be moved. Failing that it gives the configured place. Returns `path`. */
const char *shipped_model_path(char path[PATH_MAX]);
