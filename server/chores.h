/* The daemon's periodic jobs on the store. upkeep.c runs them. */
#pragma once

#include "server/store/speakers.h"
#include "server/store/voices.h"
#include "server/streams/service.h"

enum {
    CHORE_FOLLOW_MS = 1000, /* chores of this period also run when Service.upkeep_due is posted */
    CHORE_EXPIRY_BATCH = 64,
    CHORES_MAX = 24
};

/* Where each chore has got to. Start it with `service` set and the rest zeroed. */
typedef struct {
    Service *service;
    bool more; /* the chore under way has more to do at once */

    int64_t revocation; /* the latest that the sessions were told of */
    int64_t audited;    /* the latest audit row that the cache has followed */
    int64_t aged_ms;
    size_t damage_audited;
    VoiceCursor repaired;
    TenantId erasing;
    SpeakerCursor warmed;
    SpeakerId expired[CHORE_EXPIRY_BATCH];
    size_t expired_count;
} ChoreState;

/* A periodic job, done one batch at a time. Its steps take the ChoreState, and either may be NULL.
 * With both, `write` runs only if `read` has found work and set `more`. */
typedef struct {
    const char *name;
    StoreWork read;
    StoreWork write;
    int64_t period_ms;                    /* 0 for once */
    bool retention;                       /* a short retention shortens its period */
    void (*committed)(ChoreState *state); /* after `write`; may be NULL */
} Chore;

extern const Chore CHORES[];
extern const size_t CHORE_COUNT;

/* A step to run before any chore. */
MUST_CHECK bool chores_start(void *context, Db *db, Error *error);
