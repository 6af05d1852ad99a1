#include "server/store/damage.h"

#include <pthread.h>
#include <stdatomic.h>
#include <string.h>

#include "common/base/memory.h"

enum {
    MAX_RECORDS = 1000 /* more than this calls for a restore, not a list */
};

struct Damage {
    pthread_mutex_t mutex; /* for appending; a record never changes once counted */
    atomic_size_t count;
    DamagedRecord records[MAX_RECORDS];
};

Damage *damage_new(Error *error)
{
    Damage *damage = memory_new(1, sizeof *damage, error);
    if (damage)
        pthread_mutex_init(&damage->mutex, NULL);
    return damage;
}

void damage_free(Damage *damage)
{
    for (size_t i = 0; damage && i < damage->count; i++)
        free((char *)damage->records[i].owner);
    free(damage);
}

void damage_note(Damage *damage, DamagedRecord record)
{
    pthread_mutex_lock(&damage->mutex);
    size_t i = 0;
    while (i < damage->count && (damage->records[i].kind != record.kind ||
                                 strcmp(damage->records[i].owner, record.owner) != 0))
        i++;
    if (i == damage->count && i < MAX_RECORDS && (record.owner = strdup(record.owner))) {
        damage->records[i] = record;
        damage->count++;
    }
    pthread_mutex_unlock(&damage->mutex);
}

size_t damage_count(const Damage *damage)
{
    return damage->count;
}

DamagedRecord damage_record(const Damage *damage, size_t index)
{
    return damage->records[index];
}
