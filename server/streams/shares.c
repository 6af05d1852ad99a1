#include "server/streams/shares.h"

#include <string.h>

#include "common/base/memory.h"

enum {
    LEAST_RESERVE = 4
};

void shares_clear(Shares *shares)
{
    free(shares->holders);
}

int64_t shares_reserve(int64_t limit)
{
    return MAX(limit / 4, LEAST_RESERVE);
}

/* `shares->count` if the credential holds nothing. */
static size_t index_of(const Shares *shares, int64_t credential_id)
{
    size_t i = 0;
    while (i < shares->count && shares->holders[i].id != credential_id)
        i++;
    return i;
}

/* The reserve is rationed by a dynamic threshold, as a switch's buffers are: nobody may hold over
 * twice what is left of it, so some is left for the next credential. */
static bool has_room(const Shares *shares, int64_t held, int64_t limit)
{
    const int64_t total = *shares->total, credentials = (int64_t)shares->count + (held == 0);
    return total < limit || (held < MAX(limit / credentials, 1) &&
                             held < 2 * (limit + shares_reserve(limit) - total));
}

static bool add_holder(Shares *shares, const Credential *credential)
{
    Holder *grown = memory_grow(shares->holders, &shares->capacity, shares->count + 1,
                                sizeof *grown, &(Error){0});
    if (!grown)
        return false;
    shares->holders = grown;
    grown[shares->count] = (Holder){.id = credential->id, .tenant = credential->tenant};
    memcpy(grown[shares->count].tenant_name, credential->tenant_name, TENANT_NAME_BYTES);
    memcpy(grown[shares->count++].name, credential->name, NAME_BYTES);
    return true;
}

static int64_t held_by_tenant(const Shares *shares, TenantId tenant)
{
    int64_t held = 0;
    for (size_t i = 0; i < shares->count; i++)
        held += shares->holders[i].tenant == tenant ? shares->holders[i].held : 0;
    return held;
}

static ShareResult take(Shares *shares, const Credential *credential, int64_t limit,
                        int64_t tenant_limit)
{
    const size_t i = index_of(shares, credential->id);
    const bool holds = i < shares->count;
    if (tenant_limit && held_by_tenant(shares, credential->tenant) >= tenant_limit)
        return SHARE_TENANT_FULL;
    if (!has_room(shares, holds ? shares->holders[i].held : 0, limit) ||
        (!holds && !add_holder(shares, credential)))
        return SHARE_NONE_LEFT;
    shares->holders[i].held++;
    ++*shares->total;
    return SHARE_TAKEN;
}

ShareResult shares_take(Shares *shares, const Credential *credential, int64_t limit,
                        int64_t tenant_limit)
{
    pthread_mutex_lock(&shares->mutex);
    const ShareResult result = take(shares, credential, limit, tenant_limit);
    pthread_mutex_unlock(&shares->mutex);
    return result;
}

void shares_give_back(Shares *shares, const Credential *credential)
{
    pthread_mutex_lock(&shares->mutex);
    Holder *holder = &shares->holders[index_of(shares, credential->id)];
    --*shares->total;
    if (--holder->held == 0)
        *holder = shares->holders[--shares->count];
    pthread_mutex_unlock(&shares->mutex);
}

int64_t shares_held(Shares *shares, int64_t credential_id)
{
    pthread_mutex_lock(&shares->mutex);
    const size_t i = index_of(shares, credential_id);
    const int64_t held = i < shares->count ? shares->holders[i].held : 0;
    pthread_mutex_unlock(&shares->mutex);
    return held;
}

int64_t shares_held_by_tenant(Shares *shares, TenantId tenant)
{
    pthread_mutex_lock(&shares->mutex);
    const int64_t held = held_by_tenant(shares, tenant);
    pthread_mutex_unlock(&shares->mutex);
    return held;
}

static int by_held(const void *a, const void *b)
{
    const int64_t left = ((const Holder *)a)->held, right = ((const Holder *)b)->held;
    return (left < right) - (left > right);
}

size_t shares_list(Shares *shares, Holder *holders, size_t most)
{
    pthread_mutex_lock(&shares->mutex);
    const size_t count = MIN(shares->count, most);
    if (count) {
        qsort(shares->holders, shares->count, sizeof *holders, by_held);
        memcpy(holders, shares->holders, count * sizeof *holders);
    }
    pthread_mutex_unlock(&shares->mutex);
    return count;
}
