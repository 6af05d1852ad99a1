#include "server/calls/screen.h"

#include <math.h>
#include <pthread.h>
#include <string.h>

#include "common/base/memory.h"
#include "server/store/deployment.h"
#include "server/store/watchlist.h"

typedef struct {
    char name[NAME_BYTES];
    SharedModel *model;
    Voiceprint *voiceprint;
} Entry;

/* Immutable once loaded. Entries of one model are adjacent. */
typedef struct {
    atomic_size_t users;
    int64_t version;
    size_t count;
    Entry entries[];
} List;

struct Screen {
    pthread_mutex_t mutex;
    List *list;
    Catalog *catalog;
    double false_alarm_rate;
};

static void list_release(List *list)
{
    if (!list || --list->users > 0)
        return;
    for (size_t i = 0; i < list->count; i++) {
        voiceprint_free(list->entries[i].voiceprint);
        shared_model_release(list->entries[i].model);
    }
    free(list);
}

/* An entry that has just changed is left out: the list's version is then out of date, too. */
static bool load_entry(Screen *screen, Db *db, const WatchlistRecord *record, List *list,
                       Error *error)
{
    Span stored;
    if (!watchlist_voiceprint(db, record, &stored, error))
        return false;
    if (!stored.bytes)
        return true;
    Entry *entry = &list->entries[list->count++];
    snprintf(entry->name, sizeof entry->name, "%s", record->name);
    entry->model = catalog_get(screen->catalog, db, record->model, error);
    if (entry->model)
        entry->voiceprint = voiceprint_parse(entry->model->model, stored.bytes, stored.size, error);
    return entry->voiceprint != NULL;
}

static int by_model(const void *a, const void *b)
{
    return strcmp(((const WatchlistRecord *)a)->model, ((const WatchlistRecord *)b)->model);
}

static List *list_load(Screen *screen, Db *db, int64_t version, Error *error)
{
    WatchlistRecord *records;
    size_t count;
    if (!watchlist_read(db, &records, &count, error))
        return NULL;
    qsort(records, count, sizeof *records, by_model);
    List *list = memory_new(1, sizeof *list + count * sizeof(Entry), error);
    if (!list)
        return NULL;
    list->users = 1;
    list->version = version;
    for (size_t i = 0; i < count; i++) {
        if (!load_entry(screen, db, &records[i], list, error)) {
            list_release(list);
            return NULL;
        }
    }
    return list;
}

static List *list_get(Screen *screen, Db *db, Error *error)
{
    Deployment deployment;
    if (!deployment_read(db, &deployment, error))
        return NULL;
    pthread_mutex_lock(&screen->mutex);
    if (!screen->list || screen->list->version != deployment.watchlist_version) {
        list_release(screen->list);
        screen->list = list_load(screen, db, deployment.watchlist_version, error);
    }
    List *list = screen->list;
    if (list)
        list->users++;
    pthread_mutex_unlock(&screen->mutex);
    return list;
}

Screen *screen_new(Catalog *catalog, double false_alarm_rate, Error *error)
{
    Screen *screen = memory_new(1, sizeof *screen, error);
    if (screen)
        *screen = (Screen){PTHREAD_MUTEX_INITIALIZER, NULL, catalog, false_alarm_rate};
    return screen;
}

void screen_free(Screen *screen)
{
    if (screen)
        list_release(screen->list);
    free(screen);
}

/* The end of the run of entries that share a model with entry `first`. */
static size_t run_end(const List *list, size_t first)
{
    size_t end = first + 1;
    while (end < list->count && list->entries[end].model == list->entries[first].model)
        end++;
    return end;
}

bool screen_listen(Screen *screen, Db *db, Hearing *hearing, Error *error)
{
    List *list = list_get(screen, db, error);
    bool listening = list != NULL;
    for (size_t i = 0; listening && i < list->count; i = run_end(list, i))
        listening = hearing_include(hearing, screen->catalog, db,
                                    model_hash(list->entries[i].model->model), error);
    list_release(list);
    return listening;
}

static void compare(const Call *call, const Entry *entries, size_t count, double entry_rate,
                    double *best, Screening *screening)
{
    const double threshold = call_match_threshold(call, entry_rate);
    for (size_t i = 0; i < count; i++) {
        const double score = call_match(call, entries[i].voiceprint);
        screening->blind |= !isfinite(score);
        if (score >= threshold && score > *best &&
            score >= threshold + call_margin(call, entries[i].voiceprint)) {
            *best = score;
            memcpy(screening->entry, entries[i].name, sizeof screening->entry);
        }
    }
}

bool screen_check(Screen *screen, Db *db, const Hearing *hearing, const Voiceprint *claimed,
                  bool others_finished, Screening *screening, Error *error)
{
    List *list = list_get(screen, db, error);
    if (!list)
        return false;
    *screening = (Screening){.version = list->version};
    double best = claimed && list->count ? call_match(hearing->ears[0].call, claimed) : -INFINITY;
    const Ear *ear = hearing->ears;
    for (size_t first = 0, end; ear && first < list->count; first = end) {
        end = run_end(list, first);
        ear = hearing_find(hearing, model_hash(list->entries[first].model->model));
        if (ear && (ear == hearing->ears || others_finished))
            compare(ear->call, &list->entries[first], end - first,
                    screen->false_alarm_rate / (double)list->count, &best, screening);
    }
    list_release(list);
    return ear ||
           error_set(error, "the watchlist gained an entry of another model during the call");
}
