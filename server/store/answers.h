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
} AnswerKind;

/* Scoring is deterministic, so the score itself need not be stored. */
typedef struct {
    Span audio_hashes; /* of the audio up to each scoring; empty if no answer was found */
    AnswerKind kind;
} Answer;

MUST_CHECK bool answer_find(Db *db, AnswerKey key, int64_t window_ms, Answer *answer, Error *error);
MUST_CHECK bool answer_record(Db *db, AnswerKey key, Answer answer, Error *error);
MUST_CHECK bool answers_forget(Db *db, const char *id, Error *error);
MUST_CHECK bool answers_expire(Db *db, int64_t window_ms, Error *error);
