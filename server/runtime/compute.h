/* Threads for signal processing and scoring. They have no connection to the database. */
#pragma once

#include "server/runtime/queue.h"

typedef struct Compute Compute;

MUST_CHECK Compute *compute_new(size_t threads, Error *error);

/* Finishes the jobs already submitted. Takes NULL. */
void compute_free(Compute *compute);

/* From any thread. */
void compute_submit(Compute *compute, Job *job, Priority priority);
