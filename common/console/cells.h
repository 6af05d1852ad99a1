/* The values that lists hold. An empty cell means unknown. */
#pragma once

#include <limits.h>

#include "common/audio/options.h"
#include "common/base/error.h"
#include "common/base/sex.h"

typedef enum {
    LABEL_UNKNOWN,
    LABEL_NONTARGET,
    LABEL_TARGET,
} Label;

/* Its decimal mark is a point or a comma. */
bool cell_number(const char *cell, double *number);

MUST_CHECK bool cell_sex(const char *cell, Sex *sex, Error *error);
MUST_CHECK bool cell_label(const char *cell, Label *label, Error *error);

/* The columns that say where the caller is in a recording, and their cells in this order. */
#define PART_COLUMNS                                                                               \
    {.name = "channel"}, {.name = "far_channel"}, {.name = "start"},                               \
    {                                                                                              \
        .name = "end"                                                                              \
    }
MUST_CHECK bool cells_part(const char *const *cells, AudioPart *part, Error *error);

/* Refuses an id or path that could not be printed in a list or on a terminal as it is. */
MUST_CHECK bool cell_check_text(const char *what, const char *cell, Error *error);

/* The folder that a list's paths start from: its own, or the current one for a pipe. It is empty
 * or ends with a slash. */
void list_folder(const char *list_path, char folder[PATH_MAX]);

/* A path from `folder`, ready to open. */
MUST_CHECK bool cell_path(const char *folder, const char *cell, char path[PATH_MAX], Error *error);
