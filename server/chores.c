#include "server/chores.h"

#include "common/base/clock.h"
#include "common/base/memory.h"
#include "server/calls/failed_voices.h"
#include "server/operations/tenants.h"
#include "server/session/session.h"
#include "server/store/answers.h"
#include "server/store/audit.h"
#include "server/store/call_locations.h"
#include "server/store/credentials.h"
#include "server/store/deployment.h"
#include "server/store/erasures.h"
#include "server/store/keys.h"
#include "server/store/models.h"
#include "server/store/secrets.h"
#include "server/store/tallies.h"

enum {
    TIDY_MS = AGE_STEP_MS,
    EXPIRE_MS = 3600 * 1000,
    REPAIR_MS = 24 * 3600 * 1000
};

bool chores_start(void *context, Db *db, Error *error)
{
    ChoreState *state = context;
    state->aged_ms = clock_steady_ms();
    return credentials_last_revocation(db, &state->revocation, error) &&
           erasures_position(db, &state->audited, error);
}

static bool follow_revocations(void *context, Db *db, Error *error)
{
    ChoreState *state = context;
    int64_t id;
    if (!credential_of_revocation(db, state->revocation + 1, &id, error) ||
        (id && !service_visit(state->service, sessions_revoke, id, error)))
        return false;
    state->more = id != 0;
    state->revocation += state->more;
    return true;
}

/* No call would use a voiceprint that another daemon has erased, but it must leave memory too. */
static bool follow_erasures(void *context, Db *db, Error *error)
{
    ChoreState *state = context;
    Rows ids = {0};
    if (db->sql.dialect->shared && !erasures_read(db, &state->audited, &ids, &state->more, error))
        return false;
    for (size_t i = 0; i < ids.count; i++)
        cache_forget(state->service->cache, ids.row[i][0].text);
    return true;
}

static bool follow_voices(void *context, Db *db, Error *error)
{
    return voice_sets_follow(((ChoreState *)context)->service->voice_sets, db, error);
}

static bool repair_voices(void *context, Db *db, Error *error)
{
    ChoreState *state = context;
    const bool repaired = voices_repair(db, &state->repaired, error);
    state->more = *state->repaired.name.text;
    return repaired;
}

static bool find_damage(void *context, Db *db, Error *error)
{
    (void)error;
    ChoreState *state = context;
    Metrics *metrics = &state->service->metrics;
    const size_t count = damage_count(db->damage);
    if (atomic_exchange(&metrics->damaged_records, count) < count)
        log_write(state->service->log, LEVEL_ERROR, DAMAGE_NOTICE, count);
    state->more = state->damage_audited < count;
    return true;
}

static bool audit_damage(void *context, Db *db, Error *error)
{
    return secret_audit_damaged(
        db, damage_record(db->damage, ((ChoreState *)context)->damage_audited), error);
}

static void count_damage_audited(ChoreState *state)
{
    state->damage_audited++;
}

static bool follow_cohorts(void *context, Db *db, Error *error)
{
    return cohort_cache_refresh(((ChoreState *)context)->service->cohorts, db, error);
}

static bool follow_index(void *context, Db *db, Error *error)
{
    ChoreState *state = context;
    return voice_index_follow(state->service->index, db, &state->more, error);
}

static bool follow_models(void *context, Db *db, Error *error)
{
    return model_registry_follow(((ChoreState *)context)->service->models, db, error);
}

static bool warm_cache(void *context, Db *db, Error *error)
{
    ChoreState *state = context;
    const Service *service = state->service;
    const bool warmed = cache_warm_some(service->cache, service->models, db, &state->warmed, error);
    state->more = *state->warmed.id.text;
    return warmed;
}

/* The daemon goes on with the keys in its memory, but could not start again. */
static bool check_key_file(void *context, Db *db, Error *error)
{
    (void)context;
    KeyInfo keys[KEYRING_MAX_KEYS];
    return keys_list(db, keys, &(size_t){0}, error);
}

static bool find_deleted_tenant(void *context, Db *db, Error *error)
{
    ChoreState *state = context;
    Tenant tenant;
    const bool read = tenant_find_erasing(db, &tenant, error);
    state->erasing = tenant.id;
    state->more = tenant.name != NULL;
    return read;
}

static bool erase_tenant(void *context, Db *db, Error *error)
{
    const ChoreState *state = context;
    return tenant_erase_batch(state->service, db, state->erasing, error);
}

static bool find_retiring_key(void *context, Db *db, Error *error)
{
    const char *id = NULL;
    const bool read = keys_find_retiring(db, &id, error);
    ((ChoreState *)context)->more = id != NULL;
    return read;
}

static bool retire_key(void *context, Db *db, Error *error)
{
    (void)context;
    return keys_retire_some(db, error);
}

static bool tidy(void *context, Db *db, Error *error)
{
    ChoreState *state = context;
    const Config *config = state->service->config;
    const int64_t elapsed_ms = clock_steady_ms() - state->aged_ms;
    state->aged_ms += elapsed_ms;
    return deployment_advance_age(db, elapsed_ms, error) && call_locations_expire(db, error) &&
           answers_expire(db, config->fraud.retry_window_ms, error) &&
           models_drop_unused(db, config->limits.call_ms, error);
}

static bool find_uncounted(void *context, Db *db, Error *error)
{
    int64_t last = 0;
    const bool read = tallies_find_batch(db, &last, error);
    ((ChoreState *)context)->more = last != 0;
    return read;
}

static bool count_audit(void *context, Db *db, Error *error)
{
    (void)context;
    return tallies_count_batch(db, error);
}

static bool expire_audit(void *context, Db *db, Error *error)
{
    ChoreState *state = context;
    const int64_t retention_ms = state->service->config->retention.audit_ms;
    return !retention_ms || audit_expire_some(db, retention_ms, &state->more, error);
}

static bool expire_failed_voices(void *context, Db *db, Error *error)
{
    ChoreState *state = context;
    return failed_voices_expire(db, state->service->config, &state->more, error);
}

static bool find_expired(void *context, Db *db, Error *error)
{
    ChoreState *state = context;
    const int64_t retention_ms = state->service->config->retention.voiceprints_ms;
    const char *from = state->expired_count ? state->expired[state->expired_count - 1].text : "";
    Rows ids = {0};
    db->sql.slow_queries = true; /* it may read every speaker */
    const bool found = !retention_ms || speakers_find_expired(db, retention_ms, from,
                                                              CHORE_EXPIRY_BATCH, &ids, error);
    db->sql.slow_queries = false;
    if (!found)
        return false;
    state->expired_count = ids.count;
    for (size_t i = 0; i < ids.count; i++)
        snprintf(state->expired[i].text, sizeof state->expired[i].text, "%s", ids.row[i][0].text);
    state->more = state->expired_count > 0;
    return true;
}

static bool erase_expired(void *context, Db *db, Error *error)
{
    ChoreState *state = context;
    for (size_t i = 0; i < state->expired_count; i++) {
        const char *id = state->expired[i].text;
        bool expired;
        if (!speaker_is_expired(db, state->service->config->retention.voiceprints_ms, id, &expired,
                                error))
            return false;
        if (!expired)
            continue;
        cache_forget(state->service->cache, id);
        if (!speaker_erase(db, id, error) ||
            !audit_write(db, &(AuditEntry){.action = "expire", .speaker = id}, error))
            return false;
    }
    return true;
}

const Chore CHORES[] = {
    {"follow revocations", .read = follow_revocations, .period_ms = CHORE_FOLLOW_MS},
    {"follow erasures", .read = follow_erasures, .period_ms = CHORE_FOLLOW_MS},
    {"follow the voice lists", .read = follow_voices, .period_ms = CHORE_FOLLOW_MS},
    {"follow the cohorts", .read = follow_cohorts, .period_ms = CHORE_FOLLOW_MS},
    {"follow the voice index", .read = follow_index, .period_ms = CHORE_FOLLOW_MS},
    {"erase a tenant", find_deleted_tenant, erase_tenant, .period_ms = CHORE_FOLLOW_MS},
    {"rotate the key", find_retiring_key, retire_key, .period_ms = CHORE_FOLLOW_MS},
    {"audit damage", find_damage, audit_damage, CHORE_FOLLOW_MS, .committed = count_damage_audited},
    {"repair the voice lists", .write = repair_voices, .period_ms = REPAIR_MS},
    {"find the keys on disk", .read = check_key_file, .period_ms = TIDY_MS},
    {"load the models", .read = follow_models, .period_ms = TIDY_MS},
    {"fill the cache", .read = warm_cache},
    {"tidy the store", .write = tidy, TIDY_MS, .retention = true},
    {"count audit rows", find_uncounted, count_audit, .period_ms = CHORE_FOLLOW_MS},
    {"expire audit rows", .write = expire_audit, EXPIRE_MS, .retention = true},
    {"expire failed voices", .write = expire_failed_voices, TIDY_MS, .retention = true},
    {"expire voiceprints", find_expired, erase_expired, EXPIRE_MS, .retention = true},
};
const size_t CHORE_COUNT = COUNT_OF(CHORES);
_Static_assert(COUNT_OF(CHORES) <= CHORES_MAX, "raise the limit");
