/* Reads a corpus in whichever form it has: a list, a Kaldi data directory or a folder tree. */
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/base/memory.h"
#include "common/console/cells.h"
#include "common/console/table.h"
#include "models/train/corpus/builder.h"

enum {
    ID,
    PATH,
    SESSION,
    GENDER,
    PART
};

static const Column columns[] = {
    [ID] = {"id", COLUMN_FILLED, "speaker"},
    [PATH] = {"path", COLUMN_FILLED, "file"},
    [SESSION] = {.name = "session"},
    [GENDER] = {"gender", COLUMN_OPTIONAL, "sex"},
    [PART] = PART_COLUMNS,
};

typedef struct {
    Builder *builder;
    char folder[PATH_MAX];
} ListReading;

static bool add_row(void *context, const Row *row, Error *error)
{
    ListReading *reading = context;
    Entry entry = {row->cells[ID], reading->folder, row->cells[PATH],
                   .session = row->cells[SESSION]};
    return cell_sex(row->cells[GENDER], &entry.sex, error) &&
           cells_part(row->cells + PART, &entry.part, error) &&
           builder_add(reading->builder, &entry, error);
}

static bool add_list(Builder *builder, const char *path, Error *error)
{
    ListReading reading = {.builder = builder};
    list_folder(path, reading.folder);
    return table_read(path, &(TableReader){columns, COUNT_OF(columns), add_row, &reading}, error);
}

static bool add_folder(Builder *builder, const char *path, Error *error)
{
    char folder[PATH_MAX];
    char index[PATH_MAX];
    snprintf(folder, sizeof folder, "%s%s", path, path[strlen(path) - 1] == '/' ? "" : "/");
    if (!cell_path(folder, "wav.scp", index, error))
        return false;
    return access(index, F_OK) == 0 ? builder_add_kaldi(builder, folder, error)
                                    : builder_add_tree(builder, folder, error);
}

Corpus *corpus_read(const char *path, Error *error)
{
    struct stat status;
    Builder builder = {0};
    const bool added = stat(path, &status) == 0 && S_ISDIR(status.st_mode)
                           ? add_folder(&builder, path, error)
                           : add_list(&builder, path, error);
    Corpus *corpus = added ? builder_finish(&builder, error) : NULL;
    builder_clear(&builder);
    return corpus;
}
