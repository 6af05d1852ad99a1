#include "client/cli/roster.h"

#include <string.h>

#include "common/base/memory.h"
#include "common/console/cells.h"
#include "common/console/table.h"

enum {
    CELL_ID,
    CELL_PATH,
    CELL_CONSENT,
    CELL_GENDER,
    CELL_CHANNEL
};

static const Column COLUMNS[] = {
    [CELL_ID] = {"id", COLUMN_FILLED, "speaker"},
    [CELL_PATH] = {"path", COLUMN_FILLED, "file"},
    [CELL_CONSENT] = {"consent", COLUMN_OPTIONAL, NULL},
    [CELL_GENDER] = {"gender", COLUMN_OPTIONAL, "sex"},
    [CELL_CHANNEL] = {"channel", COLUMN_OPTIONAL, NULL},
};

typedef struct {
    Roster *roster;
    size_t capacity;
    char folder[PATH_MAX];
} Reading;

static bool read_cells(const Reading *reading, const Row *row, Recording *recording, Error *error)
{
    static const TimbreSex SEXES[] = {[SEX_FEMALE] = TIMBRE_FEMALE, [SEX_MALE] = TIMBRE_MALE};
    const char *id = row->cells[CELL_ID], *consent = row->cells[CELL_CONSENT];
    char path[PATH_MAX];
    Sex sex;
    if (!cell_sex(row->cells[CELL_GENDER], &sex, error) ||
        !cell_channel(row->cells[CELL_CHANNEL], &recording->channel, error) ||
        !cell_path(reading->folder, row->cells[CELL_PATH], path, error) ||
        !(recording->id = memory_new(strlen(id) + strlen(path) + strlen(consent) + 3, 1, error)))
        return false;
    recording->sex = SEXES[sex];
    recording->path = stpcpy(recording->id, id) + 1;
    recording->consent = stpcpy(recording->path, path) + 1;
    stpcpy(recording->consent, consent);
    return true;
}

static bool add_row(void *context, const Row *row, Error *error)
{
    Reading *reading = context;
    Roster *roster = reading->roster;
    Recording *recordings = memory_grow(roster->recordings, &reading->capacity,
                                        roster->recording_count + 1, sizeof *recordings, error);
    if (!recordings)
        return false;
    roster->recordings = recordings;
    Recording recording = {.line = row->line};
    if (!read_cells(reading, row, &recording, error))
        return false;
    recordings[roster->recording_count++] = recording;
    return true;
}

static int compare_recordings(const void *left, const void *right)
{
    const Recording *a = left, *b = right;
    const int order = strcmp(a->id, b->id);
    return order ? order : (a->line > b->line) - (a->line < b->line);
}

bool roster_read(const char *path, Roster *roster, Error *error)
{
    *roster = (Roster){0};
    Reading reading = {.roster = roster};
    list_folder(path, reading.folder);
    if (!table_read(path, &(TableReader){COLUMNS, COUNT_OF(COLUMNS), add_row, &reading}, error))
        return false;
    const size_t count = roster->recording_count;
    qsort(roster->recordings, count, sizeof *roster->recordings, compare_recordings);
    roster->starts = memory_new(count + 1, sizeof *roster->starts, error);
    if (!roster->starts)
        return false;
    for (size_t i = 0; i < count; i++)
        if (i == 0 || strcmp(roster->recordings[i].id, roster->recordings[i - 1].id) != 0)
            roster->starts[roster->speaker_count++] = i;
    roster->starts[roster->speaker_count] = count;
    return true;
}

void roster_free(Roster *roster)
{
    for (size_t i = 0; i < roster->recording_count; i++)
        free(roster->recordings[i].id);
    free(roster->recordings);
    free(roster->starts);
}
