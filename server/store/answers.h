/* Recent verification results, kept so that a client's retry is not taken for a replay. */
#pragma once

#include "server/store/db.h"

typedef struct {
    const char *speaker;
    int64_t credential;
    const char *reference;
} AnswerKey;

/* These numbers are stored. */
typedef enum {
    ANSWER_OTHER = 0,
    ANSWER_REPLAY = 1,
    ANSWER_ACCEPT = 2,
    ANSWER_MIGRATED = 3, /* accepted, and the speaker moved to the current model */
} AnswerKind;

/* Scoring is deterministic, so the score itself need not be stored. */
typedef struct {
    Span audio_hashes; /* of the audio up to each scoring; empty if no answer was found */
    AnswerKind kind;
    const char *terms;   /* all else that the verdict depended on */
    int64_t fingerprint; /* the slot of the one that an accept stored, or 0 */
} Answer;

void answer_find_ahead(Db *db, AnswerKey key);
MUST_CHECK bool answer_find(Db *db, AnswerKey key, int64_t window_ms, Answer *answer, Error *error);
MUST_CHECK bool answer_record(Db *db, AnswerKey key, Answer answer, Error *error);
MUST_CHECK bool answers_forget(Db *db, const char *id, Error *error);
MUST_CHECK bool answers_expire(Db *db, int64_t window_ms, Error *error);
