/* Everything that `timbre-model eval` says about one score file. */
#pragma once

#include <jansson.h>
#include <stdio.h>

#include "models/train/eval/summary.h"

/* 1000, or for long files down to 100, which keeps the work to seconds. */
#define RESAMPLES_BY_SIZE SIZE_MAX

typedef struct {
    const char *name;
    size_t unlabelled_count;
    Summary by_sex[SEX_MALE + 1]; /* SEX_UNKNOWN's is of all trials */
} Report;

/* Keeps `name`. Clear `report` afterwards, whatever the result. */
MUST_CHECK bool report_make(const char *path, const char *name, const char *score_column,
                            size_t resamples, Report *report, Error *error);

void report_print(const Report *report, FILE *out);

/* NULL if memory runs out. */
MUST_CHECK json_t *report_json(const Report *report);

void report_clear(Report *report);
