/* A speaker's recordings as one stretch of audio. */
#pragma once

#include "models/train/corpus/corpus.h"

typedef enum {
    SESSIONS_ALL,
    SESSIONS_EVEN,
    SESSIONS_ODD,
} Sessions;

/* Joins the recordings of those sessions, up to two minutes. There may be none. On success the
 * caller frees `audio->samples`. */
MUST_CHECK bool speaker_audio(const Corpus *corpus, const Speaker *speaker, Sessions sessions,
                              Audio *audio, Error *error);
