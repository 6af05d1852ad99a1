/* Enrolls the speakers of a list, several at once. */
#pragma once

#include "client/cli/session.h"
#include "common/audio/file.h"

typedef struct {
    const char *list;
    TimbreEnroll enroll; /* a row's own consent, sex, channels and times come before these */
    AudioOptions audio;
    size_t jobs;
} BulkPlan;

/* Reports each speaker that fails, and carries on; it stops only for what would fail them all. */
MUST_CHECK bool bulk_enroll(Invocation *invocation, const BulkPlan *plan, Error *error);
