#include "server/registry/voice_set.h"

#include <pthread.h>
#include <string.h>

#include "common/base/memory.h"

#define INCOMPLETE (-1) /* the version of a set that failed to load, which no list has */

struct VoiceSets {
    pthread_mutex_t mutex; /* held only to swap or keep a pointer */
    VoiceSet *latest[LIST_COUNT][REALM_COUNT];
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

static VoiceSet *keep_latest(VoiceSets *sets, VoiceList list, Realm realm)
{
    pthread_mutex_lock(&sets->mutex);
    VoiceSet *set = sets->latest[list][realm];
    if (set)
        set->users++;
    pthread_mutex_unlock(&sets->mutex);
    return set;
}

static void install(VoiceSets *sets, VoiceList list, Realm realm, VoiceSet *set)
{
    set->users++;
    pthread_mutex_lock(&sets->mutex);
    VoiceSet *old = sets->latest[list][realm];
    sets->latest[list][realm] = set;
    pthread_mutex_unlock(&sets->mutex);
    voice_set_release(old);
}

/* Even an incomplete set is installed, so that the next try need not decrypt its voices again. */
static VoiceSet *load(VoiceSets *sets, Db *db, VoiceList list, Realm realm, int64_t version,
                      const VoiceSet *old, Error *error)
{
    VoiceRecord *records;
    size_t count;
    if (!voices_read(db, list, realm, &records, &count, error))
        return NULL;
    qsort(records, count, sizeof *records, compare_records);
    VoiceSet *set = memory_new(1, sizeof *set + count * sizeof(VoiceEntry), error);
    if (!set)
        return NULL;
    bool loaded = true;
    for (size_t i = 0; i < count; i++)
        if (!share_entry(set, old, &records[i]) && loaded)
            loaded = load_entry(set, sets->models, db, list, &records[i], error);
    set->version = loaded ? version : INCOMPLETE;
    set->users = loaded; /* the caller */
    install(sets, list, realm, set);
    return loaded ? set : NULL;
}

VoiceSet *voice_set_get(VoiceSets *sets, Db *db, VoiceList list, Realm realm, Error *error)
{
    Deployment deployment;
    if (!deployment_read(db, &deployment, error))
        return NULL;
    VoiceSet *old = keep_latest(sets, list, realm);
    if (old && old->version == deployment.list_versions[list])
        return old;
    VoiceSet *set = load(sets, db, list, realm, deployment.list_versions[list], old, error);
    voice_set_release(old);
    return set;
}

bool voice_sets_follow(VoiceSets *sets, Db *db, Error *error)
{
    bool followed = true;
    for (VoiceList list = 0; list < LIST_COUNT; list++) {
        for (Realm realm = 0; realm < REALM_COUNT; realm++) {
            VoiceSet *old = keep_latest(sets, list, realm);
            VoiceSet *set = old ? voice_set_get(sets, db, list, realm, error) : NULL;
            followed &= !old || set;
            voice_set_release(set);
            voice_set_release(old);
        }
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
    for (VoiceList list = 0; sets && list < LIST_COUNT; list++)
        for (Realm realm = 0; realm < REALM_COUNT; realm++)
            voice_set_release(sets->latest[list][realm]);
    free(sets);
}
