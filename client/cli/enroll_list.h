/* A list of speakers to enroll, with their recordings. */
#pragma once

#include "client/lib/timbre.h"
#include "common/audio/options.h"

typedef struct {
    char *id; /* one allocation holds the three strings */
    char *path;
    char *consent; /* "" for none */
    TimbreSex sex;
    AudioPart part;
    size_t line;
} Recording;

typedef struct {
    Recording *recordings; /* by id, then in the list's order */
    size_t recording_count;
    size_t *starts; /* each speaker's first recording, and then the count */
    size_t speaker_count;
} EnrollList;

/* Call enroll_list_free whether or not it succeeds. */
MUST_CHECK bool enroll_list_read(const char *path, EnrollList *list, Error *error);
void enroll_list_free(EnrollList *list);
