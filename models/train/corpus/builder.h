/* Gathers a corpus from entries in any order. Each form of corpus has a reader that feeds it. */
#pragma once

#include "common/console/cells.h"
#include "models/train/corpus/corpus.h"
#include "models/train/corpus/names.h"

typedef struct {
    const char *id;     /* empty makes the entry a speaker of its own */
    const char *folder; /* empty, or ending with a slash */
    const char *path;
    const char *session; /* empty makes the file a session of its own */
    Sex sex;
    AudioPart part;
    const Segment *segment; /* NULL for the whole file */
} Entry;

/* Starts zeroed. */
typedef struct {
    bool needs_no_ids;
    bool ignores_folders; /* of a tree */
    size_t unlabelled;    /* entries */
    Corpus corpus;        /* its recordings are in the order of entry */
    size_t speaker_capacity;
    size_t recording_capacity;
    Names ids;
    Names files;    /* by speaker, path and part: one for each recording */
    Names sessions; /* by speaker and name */
} Builder;

/* A file that the speaker already has is not added again; it gains the segment. */
MUST_CHECK bool builder_add(Builder *builder, const Entry *entry, Error *error);

/* Moves what was gathered into a new corpus. */
MUST_CHECK Corpus *builder_finish(Builder *builder, Error *error);

void builder_clear(Builder *builder);

/* `folder` ends with a slash. */
MUST_CHECK bool builder_add_tree(Builder *builder, const char *folder, Error *error);
MUST_CHECK bool builder_add_kaldi(Builder *builder, const char *folder, Error *error);

/* As cell_path, for a file that must be readable. */
MUST_CHECK bool recording_path(const char *folder, const char *cell, char path[PATH_MAX],
                               Error *error);
