/* A file of scored trials, as `timbre-model score` prints. */
#pragma once

#include <stddef.h>
#include <stdint.h>

#include "common/base/error.h"
#include "models/decision/verdict.h"
#include "models/train/corpus/names.h"

#define NO_NUMBER UINT32_MAX

typedef struct {
    double score;     /* -INFINITY where the cell is empty */
    uint32_t id;      /* NO_NUMBER without the column, as is the next */
    uint32_t test;    /* the recording */
    uint8_t sex;      /* the claimed speaker's Sex */
    uint8_t decision; /* a Decision */
    bool target;
} ScoreRow;

typedef struct {
    ScoreRow *rows; /* those with a label */
    size_t count;
    size_t unlabelled_count;
    bool has_decisions;
    Names ids;
    Names tests;
} Scores;

/* Needs the column label, with both kinds of trial, and `score_column`; also reads id, path, gender
 * and decision. Clear `scores` afterwards, whatever the result. */
MUST_CHECK bool scores_read(const char *path, const char *score_column, Scores *scores,
                            Error *error);

void scores_clear(Scores *scores);
