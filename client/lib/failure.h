/* The project's errors, as the library's users get them. */
#pragma once

#include "client/lib/timbre.h"
#include "common/base/error.h"

/* Yields false. `failure` may be NULL. */
bool failure_set(TimbreError *failure, TimbreErrorCode code, const char *message);

/* Refuses a struct with fields that this version lacks, so that no option is silently ignored. */
#define CHECK_RESERVED(options, failure)                                                           \
    failure_unless_zero((options)->reserved, sizeof(options)->reserved, failure)
MUST_CHECK bool failure_unless_zero(const uint64_t *words, size_t size, TimbreError *failure);
