/* Whether the daemon works, found by sending a probe through each of its loops and through the
 * store's readers and writer, again and again. It belongs to one loop. */
#pragma once

#include "server/streams/service.h"

typedef struct Health Health;

MUST_CHECK Health *health_new(Service *service, Loop *loop, Error *error);

/* After service_free and loop_free, which finish the probes under way; so stop it before. Both take
 * NULL. */
void health_stop(Health *health);
void health_free(Health *health);

/* Makes it unready for good. */
void health_drain(Health *health);

/* Each gives the reason, or NULL if all is well. A store that fails makes the daemon unready and
 * leaves it healthy, since a restart would not help. */
const char *health_why_stuck(const Health *health);
const char *health_why_unready(const Health *health);
