/* Mistakes in naming an enrollment's files, which the daemon cannot see. */
#pragma once

#include "common/audio/file.h"

/* Refuses an id that is the path of an audio file. `what` is as in "ID". */
MUST_CHECK bool input_check_id(const char *what, const char *id, const AudioOptions *options,
                               Error *error);

/* The files of one enrollment so far. It starts zeroed. */
typedef struct {
    void *tree;
} SeenFiles;

/* Refuses a part of a file that has been seen, under any name. */
MUST_CHECK bool input_check_file(SeenFiles *seen, const char *path, const AudioPart *part,
                                 Error *error);
void seen_files_free(SeenFiles *seen);
