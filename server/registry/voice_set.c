#include "server/registry/voice_set.h"

#include <pthread.h>
#include <string.h>

#include "common/base/memory.h"

#define INCOMPLETE (-1) /* the version of a set that failed to load, which no list has */

/* A list that has been asked for. Slots are only ever added, at the head. */
typedef struct Slot {
    struct Slot *next;
    VoiceList list;
    TenantId tenant;
    VoiceSet *latest; /* may be NULL */
} Slot;

struct VoiceSets {
    pthread_mutex_t mutex; /* held only to find a slot, or to swap or keep its set */
    Slot *_Atomic slots;
    ModelRegistry *models;
};

static void entry_release(VoiceEntry *entry)
{
    if (entry->users && --*entry->users > 0)
        return;
    voiceprint_free(entry->voiceprint);
    shared_model_release(entry->model);
    free(entry->users);
}

void voice_set_release(VoiceSet *set)
{
    if (!set || --set->users > 0)
        return;
    for (size_t i = 0; i < set->count; i++)
        entry_release(&set->entries[i]);
    free(set);
}

static int compare_records(const void *a, const void *b)
{
    const VoiceRecord *left = a, *right = b;
    const int order = strcmp(left->model, right->model);
    return order ? order : strcmp(left->name, right->name);
}

static int compare_with_entry(const void *key, const void *element)
{
    const VoiceRecord *record = key;
    const VoiceEntry *entry = element;
    return compare_records(
        &(VoiceRecord){.name = speaker_name(record->name), .model = record->model},
        &(VoiceRecord){.name = entry->name, .model = model_hash(entry->model->model)});
}

static bool share_entry(VoiceSet *set, const VoiceSet *old, const VoiceRecord *record)
{
    const VoiceEntry *entry =
        old ? bsearch(record, old->entries, old->count, sizeof *entry, compare_with_entry) : NULL;
    if (!entry || entry->revision != record->revision)
        return false;
    ++*entry->users;
    set->entries[set->count++] = *entry;
    return true;
}

/* A voice that has just changed is left out: the set's version is then out of date, too. */
static bool load_entry(VoiceSet *set, ModelRegistry *models, Db *db, VoiceList list,
                       const VoiceRecord *record, Error *error)
{
    Span stored;
    if (!voice_voiceprint(db, list, record, &stored, error))
        return false;
    if (!stored.bytes)
        return true;
    VoiceEntry entry = {.revision = record->revision};
    snprintf(entry.name, sizeof entry.name, "%s", speaker_name(record->name));
    if (!(entry.model = model_registry_get(models, db, record->model, error)) ||
        !(entry.voiceprint =
              voiceprint_parse(entry.model->model, stored.bytes, stored.size, error)) ||
        !(entry.users = memory_new(1, sizeof *entry.users, error))) {
        entry_release(&entry);
        return error_wrap(error, "the listed voice \"%s\"", entry.name);
    }
    *entry.users = 1;
    set->entries[set->count++] = entry;
    return true;
}

static Slot *find_slot(VoiceSets *sets, VoiceList list, TenantId tenant, Error *error)
{
    pthread_mutex_lock(&sets->mutex);
    Slot *slot = sets->slots;
    while (slot && (slot->list != list || slot->tenant != tenant))
        slot = slot->next;
    if (!slot && (slot = memory_new(1, sizeof *slot, error))) {
        *slot = (Slot){sets->slots, list, tenant, NULL};
        sets->slots = slot;
    }
    pthread_mutex_unlock(&sets->mutex);
    return slot;
}

static VoiceSet *keep_latest(VoiceSets *sets, const Slot *slot)
{
    pthread_mutex_lock(&sets->mutex);
    VoiceSet *set = slot->latest;
    if (set)
        set->users++;
    pthread_mutex_unlock(&sets->mutex);
    return set;
}

static void install(VoiceSets *sets, Slot *slot, VoiceSet *set)
{
    set->users++;
    pthread_mutex_lock(&sets->mutex);
    VoiceSet *old = slot->latest;
    slot->latest = set;
    pthread_mutex_unlock(&sets->mutex);
    voice_set_release(old);
}

/* Even an incomplete set is installed, so that the next try need not decrypt its voices again. */
static VoiceSet *load(VoiceSets *sets, Db *db, Slot *slot, int64_t version, const VoiceSet *old,
                      Error *error)
{
    VoiceRecord *records;
    size_t count;
    if (!voices_read(db, slot->list, slot->tenant, &records, &count, error))
        return NULL;
    qsort(records, count, sizeof *records, compare_records);
    VoiceSet *set = memory_new(1, sizeof *set + count * sizeof(VoiceEntry), error);
    if (!set)
        return NULL;
    bool loaded = true;
    for (size_t i = 0; i < count; i++)
        if (!share_entry(set, old, &records[i]) && loaded)
            loaded = load_entry(set, sets->models, db, slot->list, &records[i], error);
    set->version = loaded ? version : INCOMPLETE;
    set->users = loaded; /* the caller */
    install(sets, slot, set);
    return loaded ? set : NULL;
}

static VoiceSet *refresh(VoiceSets *sets, Db *db, Slot *slot, const Deployment *deployment,
                         Error *error)
{
    const int64_t version = deployment->list_versions[slot->list];
    VoiceSet *old = keep_latest(sets, slot);
    if (old && old->version == version)
        return old;
    VoiceSet *set = load(sets, db, slot, version, old, error);
    voice_set_release(old);
    return set;
}

VoiceSet *voice_set_get(VoiceSets *sets, Db *db, VoiceList list, TenantId tenant, Error *error)
{
    Deployment deployment;
    Slot *slot =
        deployment_read(db, &deployment, error) ? find_slot(sets, list, tenant, error) : NULL;
    return slot ? refresh(sets, db, slot, &deployment, error) : NULL;
}

bool voice_sets_follow(VoiceSets *sets, Db *db, Error *error)
{
    Deployment deployment;
    if (!deployment_read(db, &deployment, error))
        return false;
    bool followed = true;
    for (Slot *slot = sets->slots; slot; slot = slot->next) {
        VoiceSet *set = refresh(sets, db, slot, &deployment, error);
        followed &= set != NULL;
        voice_set_release(set);
    }
    return followed;
}

VoiceSets *voice_sets_new(ModelRegistry *models, Error *error)
{
    VoiceSets *sets = memory_new(1, sizeof *sets, error);
    if (sets)
        *sets = (VoiceSets){.mutex = PTHREAD_MUTEX_INITIALIZER, .models = models};
    return sets;
}

void voice_sets_free(VoiceSets *sets)
{
    for (Slot *slot = sets ? sets->slots : NULL, *next; slot; slot = next) {
        next = slot->next;
        voice_set_release(slot->latest);
        free(slot);
    }
    free(sets);
}
