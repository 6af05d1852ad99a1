/* Who is behind a score file's ids and recordings, as far as its labels tell. Errors cluster by
 * person, and one person may be enrolled under several ids, so intervals resample people. */
#pragma once

#include "models/train/eval/scores.h"

/* People are numbered below `count`. */
typedef struct {
    uint32_t *of_id;
    uint32_t *of_test; /* a recording that is nobody's target is a person of its own */
    size_t count;
} People;

/* Ids are one person when a recording is a target for both. So are ids alike up to their last "-"
 * or "_", such as 116-288045 and 116-288048, unless any trial shows that such ids can differ. Clear
 * `people` afterwards, whatever the result. */
MUST_CHECK bool people_find(const Scores *scores, People *people, Error *error);

void people_clear(People *people);
