#include <string.h>

#include "common/base/clock.h"
#include "common/base/memory.h"
#include "server/operations/notices.h"
#include "server/operations/operations.h"
#include "server/store/deployment.h"
#include "server/store/models.h"

enum {
    BUSIEST = 20
};

static bool describe_models(Stream *stream, Db *db, const char *current, Timbre__V1__Status *status,
                            Error *error)
{
    ModelRecord *models;
    if (!models_list(db, &models, &status->n_models, error) ||
        !(status->models = messages_new(db, status->n_models, sizeof **status->models, error)))
        return false;
    for (size_t i = 0; i < status->n_models; i++) {
        int64_t speakers;
        if (!speakers_count(db, stream->caller.tenant, models[i].hash, INT64_MAX, &speakers, error))
            return false;
        status->speakers += (uint64_t)speakers;
        *status->models[i] = (Timbre__V1__ModelUse){
            MESSAGE(model_use),
            .hash = (char *)models[i].hash,
            .recipe = (char *)models[i].recipe,
            .current = strcmp(models[i].hash, current) == 0,
            .speakers = (uint64_t)speakers,
        };
    }
    return true;
}

static bool describe_watchlist(Stream *stream, Db *db, const char *current,
                               Timbre__V1__Status *status, Error *error)
{
    VoiceRecord *entries;
    size_t count;
    if (!voices_read(db, LIST_WATCHLIST, stream->caller.tenant, &entries, &count, error) ||
        !(status->watchlist_outdated = arena_take(&db->sql.arena, count, sizeof(char *), error)))
        return false;
    const size_t most_names =
        stream->caller.credential.rights & RIGHTS_FOR_FRAUD ? PAGE_MAX_ROWS : 0;
    status->watchlist_entries = count;
    for (size_t i = 0; i < count; i++) {
        for (size_t m = 0; m < status->n_models; m++)
            status->models[m]->watchlist_entries +=
                strcmp(entries[i].model, status->models[m]->hash) == 0;
        if (strcmp(entries[i].model, current) != 0 && status->n_watchlist_outdated < most_names)
            status->watchlist_outdated[status->n_watchlist_outdated++] =
                (char *)speaker_name(entries[i].name);
    }
    return true;
}

static bool describe_cohort(Stream *stream, Db *db, Timbre__V1__Status *status, Error *error)
{
    const Service *service = stream->service;
    SharedModel *model = model_registry_current(service->models, db, error);
    SharedCohort *cohort =
        model ? cohort_cache_get(service->cohorts, db, stream->caller.tenant, model, error) : NULL;
    shared_model_release(model);
    if (!cohort)
        return false;
    status->cohort_size = (uint32_t)customer_cohort_size(shared_cohort_customers(cohort));
    shared_cohort_release(cohort);
    return true;
}

/* The credentials with the most calls, and then those with the most connections. */
static bool describe_loads(Stream *stream, Db *db, Timbre__V1__Status *status, Error *error)
{
    Service *service = stream->service;
    Holder *holders = arena_take(&db->sql.arena, 2 * BUSIEST, sizeof *holders, error);
    if (!holders || !(status->loads = messages_new(db, 2 * BUSIEST, sizeof **status->loads, error)))
        return false;
    size_t count = shares_list(&service->calls, holders, BUSIEST);
    const size_t calling = count;
    count += shares_list(&service->connections, holders + calling, BUSIEST);
    for (size_t i = 0; i < count; i++) {
        size_t first = 0;
        while (holders[first].id != holders[i].id)
            first++;
        if (first == i && credential_oversees(&stream->caller.credential, holders[i].tenant))
            *status->loads[status->n_loads++] = (Timbre__V1__CredentialLoad){
                MESSAGE(credential_load), .credential = holders[i].name,
                .tenant = holders[i].tenant_name,
                .live_calls = (uint64_t)shares_held(&service->calls, holders[i].id),
                .connections = (uint64_t)shares_held(&service->connections, holders[i].id)};
    }
    return true;
}

/* The daemon's totals would tell one tenant how much business the others have. */
static void describe_traffic(const Stream *stream, Timbre__V1__Status *status)
{
    Service *service = stream->service;
    const Metrics *metrics = &service->metrics;
    const TenantId tenant = stream->caller.credential.tenant;
    if (tenant != TENANT_DEFAULT) {
        status->connections = (uint64_t)shares_held_by_tenant(&service->connections, tenant);
        status->live_calls = (uint64_t)shares_held_by_tenant(&service->calls, tenant);
        return;
    }
    status->connections = (uint64_t)metrics->connections;
    status->live_calls = (uint64_t)metrics->live_calls;
    status->cached_voiceprints = (uint64_t)metrics->cached_voiceprints;
    status->cache_bytes = (uint64_t)metrics->cache_bytes;
    status->measured_false_accept_rate = metrics_false_accept_rate(metrics);
    status->impostor_accepts = metrics->impostor_accepts;
    status->impostor_trials = metrics->impostor_trials;
}

bool serve_status(Stream *stream, Db *db, Error *error)
{
    const Service *service = stream->service;
    const Config *config = service->config;
    const int64_t own_calls = stream->caller.policy.calls;
    Notices notices;
    if (!notices_read(service, db, &notices, error))
        return false;
    Timbre__V1__Status status = {
        MESSAGE(status),
        .server_version = (char *)TIMBRE_VERSION,
        .uptime_ms = (uint64_t)(clock_steady_ms() - service->started_ms),
        .store = (char *)db->sql.dialect->name,
        .false_accept_rate = policy_rate(config, stream->caller.policy),
        .max_calls =
            (uint64_t)(own_calls ? MIN(own_calls, config->limits.calls) : config->limits.calls),
        .cache_budget_bytes = (uint64_t)config->store.cache_bytes,
        .threads = (uint32_t)config->threads,
        .strictest_false_accept_rate = notices.strictest_rate,
        .n_warnings = notices.count,
        .warnings = notices.warnings,
    };
    describe_traffic(stream, &status);
    Deployment deployment;
    return (!(stream->caller.credential.rights & RIGHT_ADMIN) ||
            describe_loads(stream, db, &status, error)) &&
           deployment_read(db, &deployment, error) &&
           describe_models(stream, db, deployment.model, &status, error) &&
           describe_cohort(stream, db, &status, error) &&
           describe_watchlist(stream, db, deployment.model, &status, error) &&
           stream_reply(stream, REPLY(STATUS, .status = &status), error);
}
