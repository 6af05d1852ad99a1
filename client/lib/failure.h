/* The project's errors, as the library's users get them. */
#pragma once

#include "client/lib/timbre.h"
#include "common/base/error.h"

/* Yields false. `failure` may be NULL. */
bool failure_set(TimbreError *failure, TimbreErrorCode code, const char *message);
