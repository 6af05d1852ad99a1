/* Everything that is computed from one call's samples: the engine's analysers under each model that
 * matters, the replay fingerprint, and a hash. One thread uses it at a time. */
#pragma once

#include <openssl/types.h>

#include "models/engine/call.h"
#include "models/evidence/replay/fingerprint.h"
#include "server/streams/service.h"

/* The call under one model. */
typedef struct ModelSession {
    SharedModel *model;
    SharedCohort *cohort;
    Call *call;
    size_t start; /* in blocks of the call; 0 unless it was added late */
    struct ModelSession *next;
} ModelSession;

/* Start it with the first two members set, and the rest zeroed. */
typedef struct {
    Service *service;
    TenantId tenant;              /* whose customers are the cohort */
    ModelSession *primary;        /* it decides when to look; the other sessions follow it */
    Fingerprinter *fingerprinter; /* may be NULL, as may the next */
    EVP_MD_CTX *hash;

    /* The staff voices that the sessions leave out. Set the first two before adding any. */
    bool keeps_staff;
    const char *claimed_id; /* a staff voice of this name stays */
    VoiceSet *staff_list;
    StaffVoice *staff;
    size_t staff_count;

    uint64_t samples;         /* taken in */
    uint64_t window_end;      /* where the fingerprinter must be matched and slid on; 0 for never */
    ImpostorTrials impostors; /* counted, and not yet in a decision's audit row */
} CallAnalysis;

/* The first session is the primary one, and only it may be live. It takes over the caller's use of
 * `model`, even on failure; NULL, with `error` set, is a failure. */
MUST_CHECK ModelSession *analysis_add(CallAnalysis *analysis, Db *db, SharedModel *model,
                                      const CallOptions *options, Error *error);

/* Adds a session that only matches, unless there is one for this model. */
MUST_CHECK bool analysis_include(CallAnalysis *analysis, ModelRegistry *models, Db *db,
                                 const char *hash, Error *error);

/* The same for every model in the store. */
MUST_CHECK bool analysis_include_all(CallAnalysis *analysis, ModelRegistry *models, Db *db,
                                     Error *error);

/* NULL if no session has this model. */
const ModelSession *analysis_find(const CallAnalysis *analysis, const char *hash);

/* Once there is a primary session. It does nothing unless `wanted`. */
MUST_CHECK bool analysis_start_fingerprint(CallAnalysis *analysis, bool wanted, Error *error);

/* Starts a hash of `seed` and of all samples to come. */
MUST_CHECK bool analysis_start_hash(CallAnalysis *analysis, const char *seed, Error *error);
MUST_CHECK bool analysis_hash(const CallAnalysis *analysis, uint8_t hash[CRYPTO_HASH_BYTES],
                              Error *error);

/* As call_push, but it stops at the end of the window too. */
MUST_CHECK size_t analysis_push(CallAnalysis *analysis, const int16_t *samples, const int16_t *far,
                                size_t count);
void analysis_next_recording(CallAnalysis *analysis);

/* Takes a look that is not scheduled, under every model or under all but the primary. */
MUST_CHECK bool analysis_look(CallAnalysis *analysis, Error *error);
MUST_CHECK bool analysis_look_followers(CallAnalysis *analysis, Error *error);

/* call_leave_out and call_look_again, under every model. */
void analysis_leave_out(CallAnalysis *analysis, size_t first, size_t end);
MUST_CHECK bool analysis_look_again(CallAnalysis *analysis, Error *error);

/* Once the fingerprint has been matched: starts the next window, if this one is over. */
void analysis_slide(CallAnalysis *analysis);

/* Adds to the measured false-accept rate, once the session's latest look has accepted `caller`. */
void analysis_count_impostors(CallAnalysis *analysis, const ModelSession *session,
                              const Voiceprint *caller);

/* Whether every session but the primary has heard enough speech for a score. */
bool analysis_followers_can_score(const CallAnalysis *analysis);

/* Ends the audio for all but the primary session. It may be called again. */
void analysis_finish_followers(CallAnalysis *analysis);

void analysis_clear(CallAnalysis *analysis);
