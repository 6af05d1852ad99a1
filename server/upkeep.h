/* Periodic maintenance on a thread of its own: it follows revocations and models, fills the
 * cache, finishes key rotations, and deletes what has outlived its retention. */
#pragma once

#include "server/streams/service.h"

typedef struct Upkeep Upkeep;

MUST_CHECK Upkeep *upkeep_start(Service *service, Error *error);

/* Takes NULL. */
void upkeep_stop(Upkeep *upkeep);
