/* A speaker's recordings as one stretch of audio. */
#pragma once

#include "models/train/corpus/corpus.h"
#include "models/train/line/noise.h"

enum {
    BABBLE_VOICES = 100 /* that are worth lending */
};

/* Those whose number leaves `remainder` when divided by `divisor`. */
typedef struct {
    size_t divisor;
    size_t remainder;
} Sessions;

#define SESSIONS_ALL ((Sessions){1, 0})
#define SESSIONS_EVEN ((Sessions){2, 0})
#define SESSIONS_ODD ((Sessions){2, 1})

size_t speaker_sessions(const Corpus *corpus, const Speaker *speaker);

/* Joins the recordings of those sessions, up to two minutes. There may be none. On success the
 * caller frees `audio->samples`. */
MUST_CHECK bool speaker_audio(const Corpus *corpus, const Speaker *speaker, Sessions sessions,
                              Audio *audio, Error *error);

/* Adds some of the speaker's speech to the bank, for babble. */
MUST_CHECK bool speaker_lend_voice(const Corpus *corpus, const Speaker *speaker, NoiseBank *bank,
                                   Error *error);
