/* The customer cohorts in memory: one for each tenant and model that calls have needed. Each use
 * checks the store's speakers_version, so all daemons of a cluster agree. For any thread. */
#pragma once

#include "models/engine/customer_cohort.h"
#include "server/registry/cache.h"

typedef struct CohortCache CohortCache;
typedef struct SharedCohort SharedCohort;

/* It takes voiceprints from `voiceprints`, which must outlive it. */
MUST_CHECK CohortCache *cohort_cache_new(Cache *voiceprints, Error *error);

/* Takes NULL. */
void cohort_cache_free(CohortCache *cache);

/* The cohort as the store has it now. The caller releases it. */
MUST_CHECK SharedCohort *cohort_cache_get(CohortCache *cache, Db *db, TenantId tenant,
                                          SharedModel *model, Error *error);

/* Brings every cohort up to date, so that erased voiceprints and unused models leave memory. */
MUST_CHECK bool cohort_cache_refresh(CohortCache *cache, Db *db, Error *error);

const CustomerCohort *shared_cohort_customers(const SharedCohort *shared);

/* Takes NULL. */
void shared_cohort_release(SharedCohort *shared);
