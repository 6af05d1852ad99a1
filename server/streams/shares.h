/* Shares a limit, such as that on open calls, among credentials. Below the limit it is first come,
 * first served, so that one backend may use all of it. At the limit, a credential that holds less
 * than an equal share is still let in, from a reserve of a quarter more. For any thread. */
#pragma once

#include <pthread.h>
#include <stdatomic.h>

#include "server/store/credentials.h"

typedef struct {
    int64_t id;
    char name[NAME_BYTES];
    TenantId tenant;
    char tenant_name[TENANT_NAME_BYTES];
    int64_t held;
} Holder;

/* Start it as SHARES(the gauge that is to show the total held). */
typedef struct {
    pthread_mutex_t mutex;
    _Atomic int64_t *total;
    Holder *holders;
    size_t count;
    size_t capacity;
} Shares;

#define SHARES(gauge) ((Shares){PTHREAD_MUTEX_INITIALIZER, .total = (gauge)})

void shares_clear(Shares *shares);

/* How far the total may go beyond a limit. */
int64_t shares_reserve(int64_t limit);

typedef enum {
    SHARE_TAKEN,
    SHARE_NONE_LEFT,
    SHARE_TENANT_FULL,
} ShareResult;

/* `tenant_limit` bounds what all credentials of its tenant hold together, unless it is 0. */
MUST_CHECK ShareResult shares_take(Shares *shares, const Credential *credential, int64_t limit,
                                   int64_t tenant_limit);
void shares_give_back(Shares *shares, const Credential *credential);

int64_t shares_held(Shares *shares, int64_t credential_id);
int64_t shares_held_by_tenant(Shares *shares, TenantId tenant);

/* Copies the `most` largest holders, largest first, and gives their number. */
size_t shares_list(Shares *shares, Holder *holders, size_t most);
