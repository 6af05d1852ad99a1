/* The customers whose index entries score highest against a call. */
#pragma once

#include "server/registry/voice_index.h"

typedef struct {
    SpeakerId id;
    int64_t revision;
} Shortlisted;

typedef struct {
    size_t capacity;
    size_t count;
    Shortlisted *speakers; /* in no order */
    float *scores;
    size_t lowest; /* the place of the lowest score, once it is full */
} Shortlist;

/* Makes an empty one, in the arena. */
MUST_CHECK bool shortlist_init(Shortlist *shortlist, size_t capacity, Arena *arena, Error *error);

/* The call is as for index_table_score. */
void shortlist_scan(Shortlist *shortlist, const IndexBlock *block, const Call *call);
