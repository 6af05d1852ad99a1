/* A list of claims to score: who is claimed, on which recording, and whether truly. */
#pragma once

#include <stddef.h>

#include "common/base/error.h"
#include "common/console/cells.h"
#include "models/train/corpus/corpus.h"

typedef struct {
    size_t speaker; /* in the enrollment corpus */
    size_t test;
    Label label;
} Trial;

/* One distinct recording and the trials that use it. */
typedef struct {
    char *name; /* the path as the list gives it */
    Recording recording;
    size_t *trials;
    size_t trial_count;
} Test;

typedef struct {
    Trial *trials; /* in the list's order */
    size_t trial_count;
    Test *tests;
    size_t test_count;
} TrialList;

/* Checks that every id is in `enrolled` and that every file exists. */
MUST_CHECK TrialList *trials_read(const char *path, const Corpus *enrolled, Error *error);

/* Takes NULL. */
void trials_free(TrialList *list);

/* "target", "nontarget" or "". */
const char *label_name(Label label);
