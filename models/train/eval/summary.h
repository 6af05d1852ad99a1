/* A score file's figures, with 95% intervals from resampling its speakers. */
#pragma once

#include "common/base/sex.h"
#include "models/train/eval/metrics.h"
#include "models/train/eval/people.h"
#include "models/train/eval/scores.h"

typedef enum {
    FIGURE_EER,
    FIGURE_MIN_DCF,
    FIGURE_MISS_AT_1_PERCENT,
    FIGURE_MISS_AT_TENTH_PERCENT,
    FIGURE_TRUE_ACCEPTS, /* from here on, by the decision column */
    FIGURE_FALSE_REJECTS,
    FIGURE_FALSE_ACCEPTS,
    FIGURE_TRUE_REJECTS,
    FIGURE_COUNT
} Figure;

/* NaN stands for what the file cannot show. */
typedef struct {
    double value;
    double low;
    double high;
} Estimate;

typedef struct {
    size_t target_count;
    size_t nontarget_count;
    size_t unscored_count;
    size_t speaker_count; /* people claimed */
    Estimate figures[FIGURE_COUNT];
    ScoredTrial *trials; /* sorted; the caller frees them, whatever the result */
} Summary;

/* Of the trials that claim a speaker of `sex`, or of all for SEX_UNKNOWN. The same file always
 * gives the same intervals. */
MUST_CHECK bool summary_make(const Scores *scores, const People *people, Sex sex, size_t resamples,
                             Summary *summary, Error *error);
