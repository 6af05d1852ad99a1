#include "client/cli/enroll_list.h"

#include <string.h>

#include "common/base/memory.h"
#include "common/console/cells.h"
#include "common/console/table.h"

enum {
    CELL_ID,
    CELL_PATH,
    CELL_CONSENT,
    CELL_GENDER,
    CELL_PART
};

static const Column COLUMNS[] = {
    [CELL_ID] = {"id", COLUMN_FILLED, "speaker"},
    [CELL_PATH] = {"path", COLUMN_FILLED, "file"},
    [CELL_CONSENT] = {"consent", COLUMN_OPTIONAL, NULL},
    [CELL_GENDER] = {"gender", COLUMN_OPTIONAL, "sex"},
    [CELL_PART] = PART_COLUMNS,
};

typedef struct {
    EnrollList *list;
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
        !cells_part(row->cells + CELL_PART, &recording->part, error) ||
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
    EnrollList *list = reading->list;
    Recording *recordings = memory_grow(list->recordings, &reading->capacity,
                                        list->recording_count + 1, sizeof *recordings, error);
    if (!recordings)
        return false;
    list->recordings = recordings;
    Recording recording = {.line = row->line};
    if (!read_cells(reading, row, &recording, error))
        return false;
    recordings[list->recording_count++] = recording;
    return true;
}

static int compare_recordings(const void *left, const void *right)
{
    const Recording *a = left, *b = right;
    const int order = strcmp(a->id, b->id);
    return order ? order : (a->line > b->line) - (a->line < b->line);
}

bool enroll_list_read(const char *path, EnrollList *list, Error *error)
{
    *list = (EnrollList){0};
    Reading reading = {.list = list};
    list_folder(path, reading.folder);
    if (!table_read(path, &(TableReader){COLUMNS, COUNT_OF(COLUMNS), add_row, &reading}, error))
        return false;
    const size_t count = list->recording_count;
    qsort(list->recordings, count, sizeof *list->recordings, compare_recordings);
    list->starts = memory_new(count + 1, sizeof *list->starts, error);
    if (!list->starts)
        return false;
    for (size_t i = 0; i < count; i++)
        if (i == 0 || strcmp(list->recordings[i].id, list->recordings[i - 1].id) != 0)
            list->starts[list->speaker_count++] = i;
    list->starts[list->speaker_count] = count;
    return true;
}

void enroll_list_free(EnrollList *list)
{
    for (size_t i = 0; i < list->recording_count; i++)
        free(list->recordings[i].id);
    free(list->recordings);
    free(list->starts);
}
