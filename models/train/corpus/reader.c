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
    const Column columns[] = {
        [ID] = {"id", builder->needs_no_ids ? COLUMN_OPTIONAL : COLUMN_FILLED, "speaker"},
        [PATH] = {"path", COLUMN_FILLED, "file"},
        [SESSION] = {.name = "session"},
        [GENDER] = {"gender", COLUMN_OPTIONAL, "sex"},
        [PART] = PART_COLUMNS,
    };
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

static bool is_folder(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 && S_ISDIR(status.st_mode);
}

static Corpus *read_with(Builder *builder, const char *path, Error *error)
{
    const bool added =
        is_folder(path) ? add_folder(builder, path, error) : add_list(builder, path, error);
    Corpus *corpus = added ? builder_finish(builder, error) : NULL;
    builder_clear(builder);
    return corpus;
}

Corpus *corpus_read(const char *path, Error *error)
{
    return read_with(&(Builder){0}, path, error);
}

Corpus *corpus_read_calls(const char *path, size_t least_speakers, bool *labelled, Error *error)
{
    Builder builder = {.needs_no_ids = true};
    Corpus *corpus = read_with(&builder, path, error);
    if (corpus && is_folder(path) &&
        (builder.unlabelled > 0 || corpus->speaker_count < least_speakers)) {
        corpus_free(corpus);
        builder = (Builder){.needs_no_ids = true, .ignores_folders = true};
        corpus = read_with(&builder, path, error);
    }
    *labelled = builder.unlabelled == 0;
    return corpus;
}
