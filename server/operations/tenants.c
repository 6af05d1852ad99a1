/* Requests about tenants, which only operators may make. */
#include "server/operations/tenants.h"

#include <string.h>

#include "server/operations/operations.h"

bool tenant_require(Stream *stream, Db *db, const char *name, Tenant *tenant, Error *error)
{
    return stream_check_name(stream, "the tenant's name", name, true, error) &&
           tenant_find(db, name, tenant, error) &&
           (tenant->name ||
            stream_refuse(stream, NOT_FOUND, error, "there is no tenant \"%s\"", name));
}

/* Applies what the request gives, and leaves the rest of `*policy`. */
static bool read_policy(Stream *stream, Db *db, const Timbre__V1__TenantSettings *request,
                        TenantPolicy *policy, Error *error)
{
    if (request->share_case)
        policy->calls = request->max_calls;
    if (!request->policy_case)
        return true;
    policy->false_accept_rate = request->false_accept_rate;
    if (policy->false_accept_rate == 0)
        return true;
    SharedModel *model = model_registry_current(stream->service->models, db, error);
    if (!model)
        return false;
    stream->code = CODE(INVALID);
    const bool holds =
        choose_rate(stream->service->config, (TenantPolicy){0}, &request->false_accept_rate,
                    &policy->false_accept_rate, error) &&
        check_rate(model->model, policy->false_accept_rate, error);
    shared_model_release(model);
    return holds;
}

static bool report(Stream *stream, Db *db, const char *action, const char *name,
                   TenantPolicy policy, Error *error)
{
    char detail[2 * NAME_BYTES];
    snprintf(detail, sizeof detail, "%s: false-accept rate %g%%, calls %lld", name,
             100 * policy.false_accept_rate, (long long)policy.calls);
    return stream_done(stream, db, (AuditEntry){.action = action, .detail = detail}, error);
}

bool serve_tenant_create(Stream *stream, Db *db, Error *error)
{
    const Timbre__V1__TenantSettings *request = stream->request->tenant_create;
    Tenant tenant;
    size_t count;
    if (!stream_check_name(stream, "the name", request->name, true, error) ||
        !tenant_find(db, request->name, &tenant, error) || !tenants_list(db, &count, error))
        return false;
    if (strlen(request->name) >= TENANT_NAME_BYTES)
        return stream_refuse(stream, INVALID, error, "a tenant's name has at most %d bytes",
                             TENANT_NAME_BYTES - 1);
    if (tenant.name)
        return stream_refuse(stream, ALREADY_EXISTS, error, "there is already a tenant \"%s\"",
                             request->name);
    if (count >= TENANTS_MAX)
        return stream_refuse(stream, CONFLICT, error, "there are already %d tenants", TENANTS_MAX);
    return read_policy(stream, db, request, &tenant.policy, error) &&
           tenant_create(db, request->name, tenant.policy, error) &&
           report(stream, db, "tenant_create", request->name, tenant.policy, error);
}

bool serve_tenant_set(Stream *stream, Db *db, Error *error)
{
    const Timbre__V1__TenantSettings *request = stream->request->tenant_set;
    Tenant tenant;
    return tenant_require(stream, db, request->name, &tenant, error) &&
           read_policy(stream, db, request, &tenant.policy, error) &&
           tenant_set_policy(db, tenant.id, tenant.policy, error) &&
           report(stream, db, "tenant_set", tenant.name, tenant.policy, error);
}

bool serve_tenant_list(Stream *stream, Db *db, Error *error)
{
    Timbre__V1__TenantList list = {MESSAGE(tenant_list)};
    const Tenant *tenants = tenants_list(db, &list.n_tenants, error);
    if (!tenants ||
        !(list.tenants = messages_new(db, list.n_tenants, sizeof **list.tenants, error)))
        return false;
    for (size_t i = 0; i < list.n_tenants; i++) {
        int64_t speakers;
        if (!speakers_count_all(db, tenants[i].id, &speakers, error))
            return false;
        *list.tenants[i] = (Timbre__V1__Tenant){
            MESSAGE(tenant),
            .name = (char *)tenants[i].name,
            .false_accept_rate = policy_rate(stream->service->config, tenants[i].policy),
            .max_calls = (uint32_t)tenants[i].policy.calls,
            .speakers = (uint64_t)speakers,
            .created_ms = (uint64_t)tenants[i].created_ms,
            .erasing = tenants[i].state == TENANT_ERASING,
        };
    }
    return stream_reply(stream, REPLY(TENANTS, .tenants = &list), error);
}

bool tenant_erase_batch(const Service *service, Db *db, TenantId tenant, Error *error)
{
    Rows ids;
    if (!tenant_erase_some(db, tenant, &ids, error))
        return false;
    for (size_t i = 0; i < ids.count; i++)
        cache_forget(service->cache, ids.row[i][0].text);
    return true;
}

bool serve_tenant_delete(Stream *stream, Db *db, Error *error)
{
    Tenant tenant;
    Credential *credentials;
    size_t count;
    if (!tenant_require(stream, db, stream->request->tenant_delete->name, &tenant, error) ||
        !credentials_list(db, &credentials, &count, error))
        return false;
    if (tenant.id == TENANT_DEFAULT || tenant.id == TENANT_BENCH)
        return stream_refuse(stream, CONFLICT, error, "the tenant \"%s\" is built in", tenant.name);
    for (size_t i = 0; i < count; i++)
        if (credentials[i].tenant == tenant.id &&
            !credential_revoke(db, tenant.id, credentials[i].name, error))
            return false;
    stream->on_commit = stream_wake_upkeep;
    return tenant_delete(db, tenant.id, error) &&
           tenant_erase_batch(stream->service, db, tenant.id, error) &&
           stream_done(stream, db, (AuditEntry){.action = "tenant_delete", .detail = tenant.name},
                       error);
}
