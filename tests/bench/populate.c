/* Fills a stopped daemon's store for a benchmark, far faster than enrolling would:
 *
 *     populate STATE_DIR COUNT
 *
 * copies the voiceprint and fingerprints of the load test's speaker bench-1 up to bench-COUNT. */
#include <stdlib.h>

#include "common/base/memory.h"
#include "server/store/attempts.h"
#include "server/store/store.h"

enum {
    BATCH = 500
};

typedef struct {
    size_t next;
    size_t last;
} Range;

static bool copy_batch(void *context, Db *db, Error *error)
{
    Range *range = context;
    const SpeakerId first = speaker_id(TENANT_BENCH, "bench-1");
    SpeakerRecord original;
    Span voiceprint;
    Secret *fingerprints;
    size_t count;
    if (!speaker_read(db, first.text, &original, error) ||
        !speaker_voiceprint(db, &original, &voiceprint, error) ||
        !fingerprints_read(db, first.text, 0, &fingerprints, &count, error))
        return false;
    if (!voiceprint.bytes || !count)
        return error_set(error, "run timbre bench --keep first");
    for (const size_t last = MIN(range->last, range->next + BATCH); range->next <= last;
         range->next++) {
        char name[32];
        snprintf(name, sizeof name, "bench-%zu", range->next);
        const SpeakerId id = speaker_id(TENANT_BENCH, name);
        SpeakerRecord copy;
        if (!speaker_read(db, id.text, &copy, error))
            return false;
        if (copy.revision)
            continue;
        copy = original;
        copy.id = id.text;
        if (!speaker_save(db, &copy, voiceprint, error) ||
            !fingerprint_store(db, &copy, true, fingerprints[0].plain, error))
            return false;
    }
    return true;
}

static bool populate(const char *state_dir, Range range, Error *error)
{
    Config config;
    const Log log = {LEVEL_WARNING, false};
    config_init(&config);
    if (!config_set(&config, "state_dir", state_dir, error) || !config_finish(&config, error))
        return false;
    Store *store = store_open(&config, &log, error);
    bool done = store != NULL;
    while (done && range.next <= range.last)
        done = store_run(store, LANE_WRITE, copy_batch, &range, error);
    store_close(store);
    return done;
}

int main(int argc, char **argv)
{
    Error error = {"usage: populate STATE_DIR COUNT"};
    if (argc == 3 && populate(argv[1], (Range){2, strtoul(argv[2], NULL, 10)}, &error))
        return 0;
    fprintf(stderr, "%s\n", error.message);
    return 2;
}
