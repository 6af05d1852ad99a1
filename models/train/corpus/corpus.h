/* Recordings labelled by speaker, from a list, a folder tree or a Kaldi data directory. */
#pragma once

#include <stddef.h>

#include "common/audio/file.h"
#include "common/base/error.h"
#include "common/base/sex.h"

typedef struct {
    char *id;
    Sex sex;
    size_t first_recording; /* a speaker's recordings are adjacent */
    size_t recording_count;
} Speaker;

typedef struct {
    double start_seconds;
    double end_seconds; /* negative for the end of the file */
} Segment;

typedef struct {
    size_t speaker;
    size_t session; /* from 0 within the speaker; recordings of one call share it */
    char *path;     /* ready to open */
    AudioPart part;
    Segment *segments; /* where the speaker talks, in order; none means the whole file */
    size_t segment_count;
} Recording;

typedef struct {
    Speaker *speakers; /* in order of first mention */
    size_t speaker_count;
    Recording *recordings;
    size_t recording_count;
} Corpus;

/* Reads a training or enrollment list, or a folder, and checks that every file exists. A list has
 * the columns id and path, and may have session, gender and PART_COLUMNS. */
MUST_CHECK Corpus *corpus_read(const char *path, Error *error);

/* Frees what a corpus points to. */
void corpus_clear(Corpus *corpus);

/* The same for recordings that need no labels. One without an id is a speaker of its own. So is
 * each file in a folder, unless all are in subfolders and there are `least_speakers` of those. */
MUST_CHECK Corpus *corpus_read_calls(const char *path, size_t least_speakers, bool *labelled,
                                     Error *error);

/* Takes NULL. */
void corpus_free(Corpus *corpus);

/* As audio_read and audio_read_legs, with the segments joined. */
MUST_CHECK bool recording_read(const Recording *recording, Audio *audio, Error *error);
MUST_CHECK bool recording_read_legs(const Recording *recording, Legs *legs, Error *error);
