/* The state of a call whose purpose is to verify. */
#pragma once

#include "server/calls/call_stream.h"

enum {
    MAX_LOOKS = 16 /* more than the engine takes */
};

typedef struct {
    Cached *claimed;
    int64_t revision;
    double rate;
    int64_t attempt; /* tells this one from parallel ones */
    bool counted;
    bool migrates;
    bool earlier_replay; /* in speech that the fingerprinter's window has left behind */

    /* At the latest look. */
    Verdict verdict;
    Screening screening;
    bool replay;
    int64_t last_fingerprint; /* that it was compared with */
    uint8_t trail[MAX_LOOKS * CRYPTO_HASH_BYTES];
    size_t trail_bytes;
    Voiceprint *successor; /* under the current model */
    Error note;
} Verification;

/* Steps. Assessing runs the fraud checks on a scored look, and goes on to record it if it is news.
 */
MUST_CHECK bool verification_assess(Stream *stream, Db *db, Error *error);
MUST_CHECK bool verification_record(Stream *stream, Db *db, Error *error);
MUST_CHECK bool verification_review(Stream *stream, Db *db, Error *error);

MUST_CHECK bool verification_refuse_changed(Stream *stream, Error *error);
Outcome verification_locked_outcome(const SpeakerRecord *speaker);
