#include "server/upkeep.h"
#include "server/calls/failed_voices.h"

#include <malloc.h>
#include <string.h>

#include "common/base/clock.h"
#include "common/base/memory.h"
#include "server/operations/tenants.h"
#include "server/runtime/thread.h"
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
    FOLLOW_MS = 1000,
    TIDY_MS = AGE_STEP_MS,
    EXPIRE_MS = 3600 * 1000,
    REPAIR_MS = 24 * 3600 * 1000,
    EXPIRY_BATCH = 64,
    RELEASE_CALLS = 16,
    MAX_CHORES = 24
};

struct Upkeep {
    Service *service;
    pthread_t thread;
    atomic_bool stopping;
    int64_t due_ms[MAX_CHORES];
    bool more; /* the chore under way has more to do at once */

    int64_t revocation; /* the latest that the sessions were told of */
    int64_t audited;    /* the latest audit row that the cache has followed */
    int64_t aged_ms;
    int64_t peak_calls; /* since memory was last released */
    size_t damage_audited;
    VoiceCursor repaired;
    TenantId erasing;
    SpeakerCursor warmed;
    SpeakerId expired[EXPIRY_BATCH];
    size_t expired_count;
};

/* A periodic job, done one batch at a time. Either step may be NULL. With both, `write` runs only
 * if `read` has found work and set `more`. */
typedef struct {
    const char *name;
    StoreWork read;
    StoreWork write;
    int64_t period_ms;                 /* 0 for once */
    bool retention;                    /* a short retention shortens its period */
    void (*committed)(Upkeep *upkeep); /* after `write`; may be NULL */
} Chore;

static bool start_following(void *context, Db *db, Error *error)
{
    Upkeep *upkeep = context;
    return credentials_last_revocation(db, &upkeep->revocation, error) &&
           erasures_position(db, &upkeep->audited, error);
}

static bool follow_revocations(void *context, Db *db, Error *error)
{
    Upkeep *upkeep = context;
    int64_t id;
    if (!credential_of_revocation(db, upkeep->revocation + 1, &id, error) ||
        (id && !service_visit(upkeep->service, sessions_revoke, id, error)))
        return false;
    upkeep->more = id != 0;
    upkeep->revocation += upkeep->more;
    return true;
}

/* No call would use a voiceprint that another daemon has erased, but it must leave memory too. */
static bool follow_erasures(void *context, Db *db, Error *error)
{
    Upkeep *upkeep = context;
    Rows ids = {0};
    if (db->sql.dialect->shared && !erasures_read(db, &upkeep->audited, &ids, &upkeep->more, error))
        return false;
    for (size_t i = 0; i < ids.count; i++)
        cache_forget(upkeep->service->cache, ids.row[i][0].text);
    return true;
}

static bool follow_voices(void *context, Db *db, Error *error)
{
    return voice_sets_follow(((Upkeep *)context)->service->voice_sets, db, error);
}

static bool repair_voices(void *context, Db *db, Error *error)
{
    Upkeep *upkeep = context;
    const bool repaired = voices_repair(db, &upkeep->repaired, error);
    upkeep->more = *upkeep->repaired.name.text;
    return repaired;
}

static bool find_damage(void *context, Db *db, Error *error)
{
    (void)error;
    Upkeep *upkeep = context;
    Metrics *metrics = &upkeep->service->metrics;
    const size_t count = damage_count(db->damage);
    if (atomic_exchange(&metrics->damaged_records, count) < count)
        log_write(upkeep->service->log, LEVEL_ERROR, DAMAGE_NOTICE, count);
    upkeep->more = upkeep->damage_audited < count;
    return true;
}

static bool audit_damage(void *context, Db *db, Error *error)
{
    return secret_audit_damaged(db, damage_record(db->damage, ((Upkeep *)context)->damage_audited),
                                error);
}

static void count_damage_audited(Upkeep *upkeep)
{
    upkeep->damage_audited++;
}

static bool follow_cohorts(void *context, Db *db, Error *error)
{
    return cohort_cache_refresh(((Upkeep *)context)->service->cohorts, db, error);
}

static bool follow_index(void *context, Db *db, Error *error)
{
    Upkeep *upkeep = context;
    return voice_index_follow(upkeep->service->index, db, &upkeep->more, error);
}

static bool follow_models(void *context, Db *db, Error *error)
{
    return model_registry_follow(((Upkeep *)context)->service->models, db, error);
}

static bool warm_cache(void *context, Db *db, Error *error)
{
    Upkeep *upkeep = context;
    const Service *service = upkeep->service;
    const bool warmed =
        cache_warm_some(service->cache, service->models, db, &upkeep->warmed, error);
    upkeep->more = *upkeep->warmed.id.text;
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
    Upkeep *upkeep = context;
    Tenant tenant;
    const bool read = tenant_find_erasing(db, &tenant, error);
    upkeep->erasing = tenant.id;
    upkeep->more = tenant.name != NULL;
    return read;
}

static bool erase_tenant(void *context, Db *db, Error *error)
{
    const Upkeep *upkeep = context;
    return tenant_erase_batch(upkeep->service, db, upkeep->erasing, error);
}

static bool find_retiring_key(void *context, Db *db, Error *error)
{
    const char *id = NULL;
    const bool read = keys_find_retiring(db, &id, error);
    ((Upkeep *)context)->more = id != NULL;
    return read;
}

static bool retire_key(void *context, Db *db, Error *error)
{
    (void)context;
    return keys_retire_some(db, error);
}

static bool tidy(void *context, Db *db, Error *error)
{
    Upkeep *upkeep = context;
    const Config *config = upkeep->service->config;
    const int64_t elapsed_ms = clock_steady_ms() - upkeep->aged_ms;
    upkeep->aged_ms += elapsed_ms;
    return deployment_advance_age(db, elapsed_ms, error) && call_locations_expire(db, error) &&
           answers_expire(db, config->fraud.retry_window_ms, error) &&
           models_drop_unused(db, config->limits.call_ms, error);
}

static bool find_uncounted(void *context, Db *db, Error *error)
{
    int64_t last = 0;
    const bool read = tallies_find_batch(db, &last, error);
    ((Upkeep *)context)->more = last != 0;
    return read;
}

static bool count_audit(void *context, Db *db, Error *error)
{
    (void)context;
    return tallies_count_batch(db, error);
}

static bool expire_audit(void *context, Db *db, Error *error)
{
    Upkeep *upkeep = context;
    const int64_t retention_ms = upkeep->service->config->retention.audit_ms;
    return !retention_ms || audit_expire_some(db, retention_ms, &upkeep->more, error);
}

static bool expire_failed_voices(void *context, Db *db, Error *error)
{
    Upkeep *upkeep = context;
    return failed_voices_expire(db, upkeep->service->config, &upkeep->more, error);
}

static bool find_expired(void *context, Db *db, Error *error)
{
    Upkeep *upkeep = context;
    const int64_t retention_ms = upkeep->service->config->retention.voiceprints_ms;
    const char *from = upkeep->expired_count ? upkeep->expired[upkeep->expired_count - 1].text : "";
    Rows ids = {0};
    db->sql.slow_queries = true; /* it may read every speaker */
    const bool found =
        !retention_ms || speakers_find_expired(db, retention_ms, from, EXPIRY_BATCH, &ids, error);
    db->sql.slow_queries = false;
    if (!found)
        return false;
    upkeep->expired_count = ids.count;
    for (size_t i = 0; i < ids.count; i++)
        snprintf(upkeep->expired[i].text, sizeof upkeep->expired[i].text, "%s", ids.row[i][0].text);
    upkeep->more = upkeep->expired_count > 0;
    return true;
}

static bool erase_expired(void *context, Db *db, Error *error)
{
    Upkeep *upkeep = context;
    for (size_t i = 0; i < upkeep->expired_count; i++) {
        const char *id = upkeep->expired[i].text;
        bool expired;
        if (!speaker_is_expired(db, upkeep->service->config->retention.voiceprints_ms, id, &expired,
                                error))
            return false;
        if (!expired)
            continue;
        cache_forget(upkeep->service->cache, id);
        if (!speaker_erase(db, id, error) ||
            !audit_write(db, &(AuditEntry){.action = "expire", .speaker = id}, error))
            return false;
    }
    return true;
}

static const Chore CHORES[] = {
    {"follow revocations", .read = follow_revocations, .period_ms = FOLLOW_MS},
    {"follow erasures", .read = follow_erasures, .period_ms = FOLLOW_MS},
    {"follow the voice lists", .read = follow_voices, .period_ms = FOLLOW_MS},
    {"follow the cohorts", .read = follow_cohorts, .period_ms = FOLLOW_MS},
    {"follow the voice index", .read = follow_index, .period_ms = FOLLOW_MS},
    {"erase a tenant", find_deleted_tenant, erase_tenant, .period_ms = FOLLOW_MS},
    {"rotate the key", find_retiring_key, retire_key, .period_ms = FOLLOW_MS},
    {"audit damage", find_damage, audit_damage, FOLLOW_MS, .committed = count_damage_audited},
    {"repair the voice lists", .write = repair_voices, .period_ms = REPAIR_MS},
    {"find the keys on disk", .read = check_key_file, .period_ms = TIDY_MS},
    {"load the models", .read = follow_models, .period_ms = TIDY_MS},
    {"fill the cache", .read = warm_cache},
    {"tidy the store", .write = tidy, TIDY_MS, .retention = true},
    {"count audit rows", find_uncounted, count_audit, .period_ms = FOLLOW_MS},
    {"expire audit rows", .write = expire_audit, EXPIRE_MS, .retention = true},
    {"expire failed voices", .write = expire_failed_voices, TIDY_MS, .retention = true},
    {"expire voiceprints", find_expired, erase_expired, EXPIRE_MS, .retention = true},
};
_Static_assert(COUNT_OF(CHORES) <= MAX_CHORES, "raise the limit");

static int64_t period_ms(const Config *config, const Chore *chore)
{
    int64_t period = chore->period_ms;
    const int64_t retentions[] = {config->retention.voiceprints_ms, config->retention.audit_ms,
                                  config->retention.failed_voices_ms};
    for (size_t i = 0; chore->retention && i < COUNT_OF(retentions); i++)
        if (retentions[i])
            period = MIN(period, MAX(retentions[i] / 10, 50));
    return period;
}

/* Returns when it is next due. */
static int64_t do_chore(Upkeep *upkeep, const Chore *chore)
{
    Service *service = upkeep->service;
    Error error;
    upkeep->more = false;
    bool done = !chore->read || store_run(service->store, LANE_BULK, chore->read, upkeep, &error);
    if (done && chore->write && (!chore->read || upkeep->more)) {
        done = store_run(service->store, LANE_WRITE, chore->write, upkeep, &error);
        if (done && chore->committed)
            chore->committed(upkeep);
    }
    if (!done && throttle_pass(&service->failure_throttle))
        log_write(service->log, LEVEL_WARNING, "cannot %s for now: %s", chore->name, error.message);
    const int64_t now_ms = clock_steady_ms(), period = period_ms(service->config, chore);
    if (upkeep->more)
        return done ? now_ms : now_ms + FOLLOW_MS;
    return period ? now_ms + period : INT64_MAX;
}

/* Returns memory to the system once the number of calls has halved; malloc would keep it. */
static void release_memory(Upkeep *upkeep)
{
    const int64_t calls = upkeep->service->metrics.live_calls;
    upkeep->peak_calls = MAX(upkeep->peak_calls, calls);
    if (upkeep->peak_calls < 2 * calls + RELEASE_CALLS)
        return;
    upkeep->peak_calls = calls;
    malloc_trim(0);
}

static void *run(void *context)
{
    Upkeep *upkeep = context;
    for (bool woken = false; !upkeep->stopping;) {
        int64_t next_ms = INT64_MAX;
        for (size_t i = 0; i < COUNT_OF(CHORES) && !upkeep->stopping; i++) {
            if (clock_steady_ms() >= upkeep->due_ms[i] ||
                (woken && CHORES[i].period_ms == FOLLOW_MS))
                upkeep->due_ms[i] = do_chore(upkeep, &CHORES[i]);
            next_ms = MIN(next_ms, upkeep->due_ms[i]);
        }
        release_memory(upkeep);
        const struct timespec until = {next_ms / 1000, next_ms % 1000 * 1000000};
        woken = sem_clockwait(&upkeep->service->upkeep_due, CLOCK_MONOTONIC, &until) == 0;
    }
    return NULL;
}

Upkeep *upkeep_start(Service *service, Error *error)
{
    Upkeep *upkeep = memory_new(1, sizeof *upkeep, error);
    if (!upkeep)
        return NULL;
    upkeep->service = service;
    upkeep->aged_ms = clock_steady_ms();
    if (store_run(service->store, LANE_URGENT, start_following, upkeep, error) &&
        thread_start(&upkeep->thread, "upkeep", run, upkeep, error))
        return upkeep;
    free(upkeep);
    return NULL;
}

void upkeep_stop(Upkeep *upkeep)
{
    if (!upkeep)
        return;
    upkeep->stopping = true;
    sem_post(&upkeep->service->upkeep_due);
    pthread_join(upkeep->thread, NULL);
    free(upkeep);
}
