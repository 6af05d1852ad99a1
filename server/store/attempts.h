/* A speaker's failed attempts and lock-out, and the fingerprints that detect replays. */
#pragma once

#include "server/store/secrets.h"
#include "server/store/speakers.h"

/* Counts a failed attempt in the store and in `speaker`. At the policy's limit it locks the
 * speaker, and audits that. */
MUST_CHECK bool attempt_count(Db *db, SpeakerRecord *speaker, const LockoutPolicy *policy,
                              int64_t attempt, Error *error);

/* Both clear the failure count and any lock. An accept also renews the voiceprint's retention. */
MUST_CHECK bool attempt_accept(Db *db, const char *id, Error *error);
MUST_CHECK bool attempts_unlock(Db *db, const char *id, Error *error);

/* Takes back a counted attempt, and the lock if it set that. */
MUST_CHECK bool attempt_refund(Db *db, const char *id, int64_t attempt, Error *error);

/* It goes in the slot after the speaker's last. The oldest beyond the number kept are deleted, but
 * never the first enrollment's. */
MUST_CHECK bool fingerprint_store(Db *db, const SpeakerRecord *speaker, bool enrollment,
                                  Span fingerprint, Error *error);

/* Those stored since the speaker's last_fingerprint was `after`. */
MUST_CHECK bool fingerprints_read(Db *db, const char *id, int64_t after, Secret **fingerprints,
                                  size_t *count, Error *error);

void fingerprints_read_ahead(Db *db, const char *id); /* all of them */

MUST_CHECK bool enrollment_fingerprints_read(Db *db, const char *id, Secret **fingerprints,
                                             size_t *count, Error *error);

/* A cheap sample of other speakers: up to `count` on each side of `id`, one a row. */
MUST_CHECK bool speakers_beside(Db *db, const char *id, size_t count, Rows *ids, Error *error);
