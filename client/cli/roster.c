#include "client/cli/roster.h"

#include <math.h>
#include <string.h>

#include "models/base/memory.h"
#include "models/console/table.h"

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
    const char *directory; /* of the list, with its last slash */
    size_t directory_length;
} Reading;

static bool parse_details(const Row *row, Recording *recording, Error *error)
{
    const char *gender = row->cells[CELL_GENDER], *channel = row->cells[CELL_CHANNEL];
    if (strcasecmp(gender, "f") == 0 || strcasecmp(gender, "female") == 0)
        recording->sex = TIMBRE_FEMALE;
    else if (strcasecmp(gender, "m") == 0 || strcasecmp(gender, "male") == 0)
        recording->sex = TIMBRE_MALE;
    double number = 0;
    if (*channel && (!table_cell_number(channel, &number) || number < 1 || number > UINT16_MAX ||
                     number != floor(number)))
        return error_set(error, "the channel must be a number from 1, not '%s'", channel);
    recording->channel = (unsigned)number;
    return true;
}

static bool copy_text(const Reading *reading, const Row *row, Recording *recording, Error *error)
{
    const char *id = row->cells[CELL_ID], *path = row->cells[CELL_PATH];
    const char *consent = row->cells[CELL_CONSENT];
    const size_t prefix = *path == '/' ? 0 : reading->directory_length;
    recording->id = memory_new(strlen(id) + prefix + strlen(path) + strlen(consent) + 3, 1, error);
    if (!recording->id)
        return false;
    recording->path = stpcpy(recording->id, id) + 1;
    recording->consent = stpcpy(mempcpy(recording->path, reading->directory, prefix), path) + 1;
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
    if (!parse_details(row, &recording, error) || !copy_text(reading, row, &recording, error))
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
    const char *slash = strrchr(path, '/');
    const bool beside = slash && strncmp(path, "/dev/fd/", strlen("/dev/fd/")) != 0;
    Reading reading = {roster, 0, beside ? path : "./", beside ? (size_t)(slash - path) + 1 : 2};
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
