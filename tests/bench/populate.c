/* Fills a stopped daemon's store for a benchmark, far faster than enrolling would:
 *
 *     populate STATE_DIR COUNT [ENTRIES]
 *
 * copies the voiceprint and fingerprints of the load test's speaker bench-1 up to bench-COUNT. With
 * a network each copy's index entry gets a random embedding, so that a search's shortlist is spread
 * over the store. Up to ENTRIES follow entries with no speaker, which take a search as long to scan
 * but score too low for a shortlist. */
#include <stdlib.h>
#include <string.h>

#include "common/base/memory.h"
#include "common/base/rng.h"
#include "server/registry/voice_index.h"
#include "server/store/attempts.h"

enum {
    BATCH = 500,
    ENTRY_HEAD_BYTES = 3 * sizeof(float) /* the neighbours' mean and deviation, and the scale */
};
static const float HIGHEST_MEAN = 2;

typedef struct {
    size_t next;
    size_t speakers;
    size_t last;
    ModelRegistry *models;
    Writer entry; /* bench-1's; empty without a network */
} Range;

typedef struct {
    SpeakerRecord record;
    Span voiceprint;
    Secret *fingerprints;
} Original;

static bool read_original(Db *db, Original *original, Error *error)
{
    const SpeakerId id = speaker_id(TENANT_BENCH, "bench-1");
    size_t count;
    return speaker_read(db, id.text, &original->record, error) &&
           (original->record.revision || error_set(error, "run timbre bench --keep first")) &&
           speaker_voiceprint(db, &original->record, &original->voiceprint, error) &&
           fingerprints_read(db, id.text, 0, &original->fingerprints, &count, error) &&
           (count || error_set(error, "bench-1 has no fingerprint"));
}

static bool start(void *context, Db *db, Error *error)
{
    Range *range = context;
    Original original;
    int64_t entries = 0;
    SharedModel *shared = read_original(db, &original, error)
                              ? model_registry_get(range->models, db, original.record.model, error)
                              : NULL;
    Voiceprint *voiceprint = shared ? voiceprint_parse(shared->model, original.voiceprint.bytes,
                                                       original.voiceprint.size, error)
                                    : NULL;
    const bool started =
        voiceprint &&
        index_entries_count(db, TENANT_BENCH, original.record.model, &entries, error) &&
        (!entries || index_entry_write(shared->model, voiceprint, &range->entry, error));
    range->next = MAX(range->next, (size_t)entries + 1);
    voiceprint_free(voiceprint);
    shared_model_release(shared);
    return started;
}

static bool add_entry(Range *range, Db *db, const SpeakerRecord *speaker, Error *error)
{
    Rng rng = rng_new(1, range->next);
    for (size_t i = ENTRY_HEAD_BYTES; i < range->entry.size; i++)
        range->entry.bytes[i] = (uint8_t)rng_next(&rng);
    if (range->next > range->speakers)
        memcpy(range->entry.bytes, &HIGHEST_MEAN, sizeof HIGHEST_MEAN);
    const EntryRecord record = {speaker->id, speaker->revision, writer_span(&range->entry)};
    return index_entry_add(db, speaker->model, &record, error);
}

static bool copy_batch(void *context, Db *db, Error *error)
{
    Range *range = context;
    Original original;
    bool copied = read_original(db, &original, error);
    for (const size_t last = MIN(range->last, range->next + BATCH); copied && range->next <= last;
         range->next++) {
        char name[32];
        snprintf(name, sizeof name, "bench-%zu", range->next);
        const SpeakerId id = speaker_id(TENANT_BENCH, name);
        SpeakerRecord copy = original.record, found = {0};
        copy.id = id.text;
        if (range->next <= range->speakers)
            copied = speaker_read(db, id.text, &found, error) &&
                     (found.revision ||
                      (speaker_save(db, &copy, original.voiceprint, error) &&
                       fingerprint_store(db, &copy, true, original.fingerprints[0].plain, error)));
        copied = copied && (!range->entry.size || add_entry(range, db, &copy, error));
    }
    return copied;
}

static bool populate(const char *state_dir, Range range, Error *error)
{
    Config config;
    const Log log = {LEVEL_WARNING, false};
    config_init(&config);
    if (!config_set(&config, "state_dir", state_dir, error) || !config_finish(&config, error))
        return false;
    Store *store = store_open(&config, &log, error);
    bool done = store && (range.models = model_registry_new(error)) &&
                store_run(store, LANE_BULK, start, &range, error);
    while (done && range.next <= range.last)
        done = store_run(store, LANE_WRITE, copy_batch, &range, error);
    store_close(store);
    model_registry_free(range.models);
    free(range.entry.bytes);
    return done;
}

int main(int argc, char **argv)
{
    Error error = {"usage: populate STATE_DIR COUNT [ENTRIES]"};
    if ((argc == 3 || argc == 4) &&
        populate(argv[1],
                 (Range){2, strtoul(argv[2], NULL, 10), .last = strtoul(argv[argc - 1], NULL, 10)},
                 &error))
        return 0;
    fprintf(stderr, "%s\n", error.message);
    return 2;
}
