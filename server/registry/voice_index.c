#include "server/registry/voice_index.h"

#include <pthread.h>
#include <search.h>
#include <string.h>

#include "common/base/memory.h"

enum {
    LOADS_PER_PAGE = 2
};

typedef struct SharedBlock {
    int64_t number; /* first, so that a number serves as the key of a search */
    int64_t version;
    IndexBlock block;
    atomic_size_t users;
    uint64_t walk; /* the latest in which the store listed it */
    LIST_ENTRY(SharedBlock) link;
    size_t bytes;
    IndexedSpeaker speakers[]; /* and then their ids */
} SharedBlock;

struct VoiceIndex {
    pthread_mutex_t mutex;
    void *tree;
    LIST_HEAD(, SharedBlock) blocks;
    uint64_t walk;      /* counts those of voice_index_follow */
    IndexPage followed; /* where that has got to */
    ModelRegistry *models;
    Metrics *metrics;
};

static int compare(const void *a, const void *b)
{
    const int64_t left = *(const int64_t *)a, right = *(const int64_t *)b;
    return (left > right) - (left < right);
}

static void release(SharedBlock *shared)
{
    if (!shared || --shared->users > 0)
        return;
    index_table_free(shared->block.table);
    memory_wipe_free(shared, shared->bytes);
}

void index_page_release(IndexPage *page)
{
    while (page->count)
        release(CONTAINER_OF(page->blocks[--page->count], SharedBlock, block));
}

/* These three run under the mutex. */

static SharedBlock *find(VoiceIndex *index, int64_t number)
{
    SharedBlock **node = tfind(&number, &index->tree, compare);
    return node ? *node : NULL;
}

static void evict(VoiceIndex *index, SharedBlock *shared)
{
    if (!shared)
        return;
    tdelete(shared, &index->tree, compare);
    LIST_REMOVE(shared, link);
    index->metrics->indexed_voiceprints -= (int64_t)shared->block.count;
    release(shared);
}

static void start_walk(VoiceIndex *index)
{
    for (SharedBlock *shared = LIST_FIRST(&index->blocks), *next; shared; shared = next) {
        next = LIST_NEXT(shared, link);
        if (shared->walk != index->walk)
            evict(index, shared);
    }
    index->walk++;
    index->followed.after = 0;
}

static void insert(VoiceIndex *index, SharedBlock *shared)
{
    pthread_mutex_lock(&index->mutex);
    evict(index, find(index, shared->number));
    if (tsearch(shared, &index->tree, compare)) {
        shared->users++;
        shared->walk = index->walk;
        LIST_INSERT_HEAD(&index->blocks, shared, link);
        index->metrics->indexed_voiceprints += (int64_t)shared->block.count;
    }
    pthread_mutex_unlock(&index->mutex);
}

static SharedBlock *look_up(VoiceIndex *index, const BlockRecord *record)
{
    pthread_mutex_lock(&index->mutex);
    SharedBlock *shared = find(index, record->number);
    if (shared && shared->version != record->version)
        shared = NULL;
    if (shared) {
        shared->users++;
        shared->walk = index->walk;
    }
    pthread_mutex_unlock(&index->mutex);
    return shared;
}

/* Makes a damaged entry again from its voiceprint. It stays empty if that is damaged or gone. */
static bool remake(Db *db, const Model *model, const EntryRecord *record, Writer *entry,
                   Error *error)
{
    const SpeakerRecord speaker = {record->id, record->revision, .model = model_hash(model)};
    Span stored;
    db->met_damage = false;
    if (!speaker_voiceprint(db, &speaker, &stored, error))
        return db->met_damage;
    if (!stored.bytes)
        return true;
    Voiceprint *voiceprint = voiceprint_parse(model, stored.bytes, stored.size, error);
    const bool made = voiceprint && index_entry_write(model, voiceprint, entry, error);
    voiceprint_free(voiceprint);
    return made;
}

static bool fill(IndexBlock *block, Db *db, const Model *model, const EntryRecord *records,
                 size_t count, Error *error)
{
    char *ids = (char *)(block->speakers + count);
    bool filled = (block->table = index_table_new(model, count, error)) != NULL;
    for (const EntryRecord *record = records; filled && record < records + count; record++) {
        Writer remade = {0};
        filled = record->entry.bytes || remake(db, model, record, &remade, error);
        const Span entry = record->entry.bytes ? record->entry : writer_span(&remade);
        if (filled && entry.size) {
            filled = index_table_add(block->table, entry, error);
            block->speakers[block->count++] = (IndexedSpeaker){ids, record->revision};
            ids = stpcpy(ids, record->id) + 1;
        }
        memory_wipe_free(remade.bytes, remade.size);
    }
    block->damaged = count - block->count;
    return filled;
}

static SharedBlock *load(VoiceIndex *index, Db *db, const BlockRecord *record, Error *error)
{
    size_t count;
    const EntryRecord *entries = index_entries_read(db, record, &count, error);
    if (!entries)
        return NULL;
    size_t bytes = sizeof(SharedBlock) + count * sizeof(IndexedSpeaker);
    for (size_t i = 0; i < count; i++)
        bytes += strlen(entries[i].id) + 1;
    SharedBlock *shared = memory_new(1, bytes, error);
    if (!shared)
        return NULL;
    *shared = (SharedBlock){record->number, record->version, .block.speakers = shared->speakers,
                            .users = 1, .bytes = bytes};
    SharedModel *model = model_registry_get(index->models, db, record->model, error);
    if (model && fill(&shared->block, db, model->model, entries, count, error)) {
        insert(index, shared);
    } else {
        release(shared);
        shared = NULL;
    }
    shared_model_release(model);
    return shared;
}

static bool fill_page(VoiceIndex *index, Db *db, const BlockRecord *records, size_t count,
                      IndexPage *page, Error *error)
{
    for (size_t loads = 0; page->count < count && loads < LOADS_PER_PAGE;) {
        const BlockRecord *record = &records[page->count];
        SharedBlock *shared = look_up(index, record);
        loads += !shared;
        page->after = record->number; /* so that a walk gets past one that cannot be read */
        if (!shared && !(shared = load(index, db, record, error))) {
            index_page_release(page);
            return false;
        }
        page->blocks[page->count++] = &shared->block;
    }
    page->last = page->count == count && count < INDEX_PAGE_BLOCKS;
    return true;
}

bool voice_index_read(VoiceIndex *index, Db *db, TenantId tenant, const char *model,
                      IndexPage *page, Error *error)
{
    size_t count;
    const BlockRecord *records =
        index_blocks_list(db, tenant, model, page->after, INDEX_PAGE_BLOCKS, &count, error);
    return records && fill_page(index, db, records, count, page, error);
}

bool voice_index_follow(VoiceIndex *index, Db *db, bool *more, Error *error)
{
    IndexPage *page = &index->followed;
    size_t count;
    const BlockRecord *records =
        index_blocks_list_all(db, page->after, INDEX_PAGE_BLOCKS, &count, error);
    if (!records || !fill_page(index, db, records, count, page, error))
        return false;
    index_page_release(page);
    *more = !page->last;
    pthread_mutex_lock(&index->mutex);
    if (page->last)
        start_walk(index);
    pthread_mutex_unlock(&index->mutex);
    return true;
}

bool voice_index_save(Db *db, SpeakerRecord *speaker, const Model *model,
                      const Voiceprint *voiceprint, Error *error)
{
    Span stored;
    stored.bytes = voiceprint_bytes(voiceprint, &stored.size);
    speaker->model = model_hash(model);
    speaker->speech_seconds = voiceprint_speech_seconds(voiceprint);
    Writer entry = {0};
    const bool saved =
        speaker_save(db, speaker, stored, error) &&
        (!model_has_network(model) ||
         (index_entry_write(model, voiceprint, &entry, error) &&
          index_entry_add(db, speaker->model,
                          &(EntryRecord){speaker->id, speaker->revision, writer_span(&entry)},
                          error)));
    memory_wipe_free(entry.bytes, entry.size);
    return saved;
}

VoiceIndex *voice_index_new(ModelRegistry *models, Metrics *metrics, Error *error)
{
    VoiceIndex *index = memory_new(1, sizeof *index, error);
    if (index)
        *index =
            (VoiceIndex){.mutex = PTHREAD_MUTEX_INITIALIZER, .models = models, .metrics = metrics};
    return index;
}

void voice_index_free(VoiceIndex *index)
{
    while (index && !LIST_EMPTY(&index->blocks))
        evict(index, LIST_FIRST(&index->blocks));
    free(index);
}
