#include "models/train/corpus/trials.h"

#include "common/base/memory.h"
#include "common/console/cells.h"
#include "common/console/table.h"
#include "models/train/corpus/builder.h"

enum {
    ID,
    PATH,
    LABEL,
    PART
};

static const Column columns[] = {
    [ID] = {"id", COLUMN_FILLED, "speaker"},
    [PATH] = {"path", COLUMN_FILLED, "file"},
    [LABEL] = {.name = "label"},
    [PART] = PART_COLUMNS,
};

typedef struct {
    TrialList *list;
    size_t trial_capacity;
    size_t test_capacity;
    Names ids;
    Names tests; /* by path, and part if any */
    char folder[PATH_MAX];
} Reading;

static bool add_test(Reading *reading, const char *name, AudioPart part, Error *error)
{
    TrialList *list = reading->list;
    char path[PATH_MAX];
    if (!cell_check_text("path", name, error) ||
        !recording_path(reading->folder, name, path, error))
        return false;
    Test *tests = memory_grow(list->tests, &reading->test_capacity, list->test_count + 1,
                              sizeof *tests, error);
    if (!tests)
        return false;
    list->tests = tests;
    Test *test = &tests[list->test_count++];
    *test = (Test){.name = name_copy(name, error),
                   .recording = {.path = name_copy(path, error), .part = part}};
    return test->name && test->recording.path;
}

static bool find_test(Reading *reading, const Row *row, size_t *test, Error *error)
{
    const char *name = row->cells[PATH];
    AudioPart part;
    if (!cells_part(row->cells + PART, &part, error))
        return false;
    const bool whole =
        !part.channel && !part.far_channel && part.start_seconds + part.end_seconds == 0;
    if (whole
            ? !names_add(&reading->tests, name, test, error)
            : !names_add_format(&reading->tests, test, error, "%s\n%u %u %a %a", name, part.channel,
                                part.far_channel, part.start_seconds, part.end_seconds))
        return false;
    return *test < reading->list->test_count || add_test(reading, name, part, error);
}

static bool add_row(void *context, const Row *row, Error *error)
{
    Reading *reading = context;
    TrialList *list = reading->list;
    Trial trial = {.speaker = names_find(&reading->ids, row->cells[ID])};
    if (trial.speaker == NAME_ABSENT)
        return error_set(error, "'%s' is not in the enrollment list", row->cells[ID]);
    if (!cell_label(row->cells[LABEL], &trial.label, error) ||
        !find_test(reading, row, &trial.test, error))
        return false;
    Trial *trials = memory_grow(list->trials, &reading->trial_capacity, list->trial_count + 1,
                                sizeof *trials, error);
    if (!trials)
        return false;
    list->trials = trials;
    trials[list->trial_count++] = trial;
    list->tests[trial.test].trial_count++;
    return true;
}

static bool index_by_test(TrialList *list, Error *error)
{
    for (Test *test = list->tests; test < list->tests + list->test_count; test++) {
        test->trials = memory_new(test->trial_count, sizeof *test->trials, error);
        test->trial_count = 0;
        if (!test->trials)
            return false;
    }
    for (size_t i = 0; i < list->trial_count; i++) {
        Test *test = &list->tests[list->trials[i].test];
        test->trials[test->trial_count++] = i;
    }
    return true;
}

TrialList *trials_read(const char *path, const Corpus *enrolled, Error *error)
{
    Reading reading = {.list = memory_new(1, sizeof(TrialList), error)};
    const TableReader reader = {columns, COUNT_OF(columns), add_row, &reading};
    list_folder(path, reading.folder);
    bool read = reading.list != NULL;
    for (size_t i = 0; read && i < enrolled->speaker_count; i++)
        read = names_add(&reading.ids, enrolled->speakers[i].id, &(size_t){0}, error);
    read = read && table_read(path, &reader, error) && index_by_test(reading.list, error);
    names_clear(&reading.ids);
    names_clear(&reading.tests);
    if (!read)
        trials_free(reading.list);
    return read ? reading.list : NULL;
}

void trials_free(TrialList *list)
{
    if (!list)
        return;
    for (size_t i = 0; i < list->test_count; i++) {
        free(list->tests[i].name);
        free(list->tests[i].recording.path);
        free(list->tests[i].trials);
    }
    free(list->tests);
    free(list->trials);
    free(list);
}

const char *label_name(Label label)
{
    return label == LABEL_TARGET ? "target" : label == LABEL_NONTARGET ? "nontarget" : "";
}
