/* What verifications leave behind: the lock-out's counts, answers for retries, and fingerprints. */
#pragma once

#include "server/store/speakers.h"

/* Counts a scored attempt against an unlocked speaker, before anything of its outcome is known
 * outside. If that locks the speaker, it audits the lock and updates the record. */
MUST_CHECK bool attempt_count(Db *db, SpeakerRecord *speaker, const LockoutPolicy *policy,
                              int64_t attempt, Error *error);

/* Both clear the counts and any lock. An accept also renews the voiceprint's retention. */
MUST_CHECK bool attempt_accept(Db *db, const char *id, Error *error);
MUST_CHECK bool attempts_unlock(Db *db, const char *id, Error *error);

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

/* The same audio scores the same, so an answer need only say what the audio was, and what came of
 * it when it was first heard. */
typedef struct {
    Span trail; /* a hash of the audio up to each look; empty if there is no answer */
    AnswerKind kind;
} Answer;

MUST_CHECK bool answer_find(Db *db, AnswerKey key, int64_t window_ms, Answer *answer, Error *error);
MUST_CHECK bool answer_record(Db *db, AnswerKey key, Answer answer, Error *error);
MUST_CHECK bool answers_forget(Db *db, const char *id, Error *error);
MUST_CHECK bool answers_expire(Db *db, int64_t window_ms, Error *error);

/* Keeps it among the speaker's latest of its kind. */
MUST_CHECK bool fingerprint_store(Db *db, const SpeakerRecord *speaker, bool enrollment,
                                  Span fingerprint, Error *error);

/* Those stored since the speaker's last_fingerprint was `after`. */
MUST_CHECK bool fingerprints_read(Db *db, const char *id, int64_t after, Span **fingerprints,
                                  size_t *count, Error *error);
