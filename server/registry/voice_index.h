/* The voice index, decrypted in memory. A block is used only for a record just read from the store,
 * whose version it must have, so it is never stale. For any thread. */
#pragma once

#include "models/engine/index_table.h"
#include "server/registry/model_registry.h"
#include "server/runtime/metrics.h"
#include "server/store/index_entries.h"
#include "server/store/speakers.h"

enum {
    INDEX_PAGE_BLOCKS = 64
};

typedef struct {
    const char *id;
    int64_t revision;
} IndexedSpeaker;

/* One version of a block. It never changes. */
typedef struct {
    size_t count;
    IndexedSpeaker *speakers; /* in the table's order */
    IndexTable *table;
    size_t damaged; /* speakers left out, since both their entry and their voiceprint are */
} IndexBlock;

/* One step of a walk through the blocks. Start it zeroed. */
typedef struct {
    int64_t after;
    bool last;
    size_t count;
    IndexBlock *blocks[INDEX_PAGE_BLOCKS];
} IndexPage;

typedef struct VoiceIndex VoiceIndex;

MUST_CHECK VoiceIndex *voice_index_new(ModelRegistry *models, Metrics *metrics, Error *error);

/* Takes NULL. */
void voice_index_free(VoiceIndex *index);

/* Moves a released page on to the next blocks of a tenant and model. It decrypts only a few, and
 * stops there, so it never takes long. On success the caller releases the page. */
MUST_CHECK bool voice_index_read(VoiceIndex *index, Db *db, TenantId tenant, const char *model,
                                 IndexPage *page, Error *error);

void index_page_release(IndexPage *page);

/* For one thread: takes the next step of a walk that loads all blocks, and at whose end `*more` is
 * false and erased ones have left memory. */
MUST_CHECK bool voice_index_follow(VoiceIndex *index, Db *db, bool *more, Error *error);

/* As speaker_save, with the voiceprint's model and speech, and its entry in the index. */
MUST_CHECK bool voice_index_save(Db *db, SpeakerRecord *speaker, const Model *model,
                                 const Voiceprint *voiceprint, Error *error);
