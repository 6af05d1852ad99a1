/* The store's voice lists, decrypted in memory. For any thread. */
#pragma once

#include "models/engine/voiceprint.h"
#include "server/registry/model_registry.h"
#include "server/store/voices.h"

typedef struct {
    char name[NAME_BYTES]; /* without its tenant's prefix */
    SharedModel *model;
    Voiceprint *voiceprint;
    int64_t revision;
    atomic_size_t *users; /* the sets that share the voiceprint */
} VoiceEntry;

/* One version of one tenant's list. It never changes. Entries of one model are adjacent. */
typedef struct {
    atomic_size_t users;
    int64_t version; /* to confirm against Deployment.list_versions in the deciding transaction */
    size_t count;
    VoiceEntry entries[];
} VoiceSet;

typedef struct VoiceSets VoiceSets;

MUST_CHECK VoiceSets *voice_sets_new(ModelRegistry *models, Error *error);

/* Takes NULL. */
void voice_sets_free(VoiceSets *sets);

/* The list as the store has it now; the caller releases it. After a change it decrypts only the new
 * voices, and makes no other thread wait. It fails, naming the voice, if one is unreadable. */
MUST_CHECK VoiceSet *voice_set_get(VoiceSets *sets, Db *db, VoiceList list, TenantId tenant,
                                   Error *error);

/* Takes NULL. */
void voice_set_release(VoiceSet *set);

/* Brings the lists that are in memory up to date, so that deleted voices leave it. */
MUST_CHECK bool voice_sets_follow(VoiceSets *sets, Db *db, Error *error);
