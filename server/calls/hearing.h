/* Everything that listens to one call's samples: the engine under each model that matters, and the
 * replay fingerprint. One thread uses it at a time. */
#pragma once

#include <openssl/types.h>

#include "models/engine/call.h"
#include "models/evidence/replay/fingerprint.h"
#include "server/registry/catalog.h"
#include "server/store/speakers.h"

typedef struct {
    SharedModel *model;
    Call *call;
} Ear;

/* Start it zeroed. */
typedef struct {
    Ear *ears; /* the first sets the pace, and only it may be live */
    size_t ear_count;
    size_t ear_capacity;
    Fingerprinter *fingerprinter; /* may be NULL, as may the next */
    EVP_MD_CTX *hash;
    uint64_t samples;    /* taken in */
    uint64_t window_end; /* where the fingerprinter must be matched and slid on; 0 for never */
} Hearing;

/* Takes over the caller's use of `model`, even on failure; NULL, with `error` set, is a failure. */
MUST_CHECK bool hearing_add(Hearing *hearing, SharedModel *model, const CallOptions *options,
                            Error *error);

/* Adds an ear that only matches, unless there is one for this model. */
MUST_CHECK bool hearing_include(Hearing *hearing, Catalog *catalog, Db *db, const char *hash,
                                Error *error);

/* NULL if no ear has this model. */
const Ear *hearing_find(const Hearing *hearing, const char *hash);

/* Once there is a first ear. Without `gate` there is no fingerprint. */
MUST_CHECK bool hearing_start_fingerprint(Hearing *hearing, const GateModel *gate, Error *error);

/* Starts a hash of `seed` and of all samples to come. */
MUST_CHECK bool hearing_start_hash(Hearing *hearing, const char *seed, Error *error);
MUST_CHECK bool hearing_hash(const Hearing *hearing, uint8_t hash[CRYPTO_HASH_BYTES], Error *error);

/* As call_push, but it stops at the end of the window too. */
MUST_CHECK size_t hearing_push(Hearing *hearing, const int16_t *samples, size_t count);
void hearing_next_recording(Hearing *hearing);

/* The least speech that an ear but the first has heard. */
double hearing_others_speech_seconds(const Hearing *hearing);

/* Ends the audio for all but the first ear. It may be called again. */
void hearing_finish_others(Hearing *hearing);

/* Adds the fingerprint, if one is being made, to the speaker's. */
MUST_CHECK bool hearing_store_fingerprint(const Hearing *hearing, Db *db,
                                          const SpeakerRecord *speaker, bool enrollment,
                                          Error *error);

/* Sets `*replay` if the speech repeats a fingerprint that the speaker got after slot `after`. */
MUST_CHECK bool hearing_find_replay(const Hearing *hearing, Db *db, const char *id, int64_t after,
                                    bool *replay, Error *error);

void hearing_clear(Hearing *hearing);
