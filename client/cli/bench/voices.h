/* The load test's speakers. Each recording's start is enrolled, and calls play the rest. */
#pragma once

#include "client/cli/bench/plan.h"
#include "common/base/rng.h"

typedef struct {
    Audio *recordings; /* little-endian */
    size_t count;
    size_t speakers; /* they share the recordings in turn */
    size_t enrolled; /* no later speaker has been touched */
    size_t call_samples;
} Voices;

typedef struct {
    char text[32];
} BenchId;

BenchId voices_id(size_t speaker);

/* Call voices_free whether or not it succeeds. */
MUST_CHECK bool voices_load(Voices *voices, char *const *paths, size_t count, const BenchPlan *plan,
                            Error *error);
void voices_free(Voices *voices);

/* With `reuse`, speakers that an earlier run kept stay as they are. Stops if `stop_fd` has input.
 */
MUST_CHECK bool voices_enroll(Voices *voices, Session *session, bool reuse, int stop_fd,
                              Error *error);
MUST_CHECK bool voices_erase(const Voices *voices, Session *session, Error *error);

enum {
    TRIAL_CALLS = 32
};

typedef struct {
    double seconds[TRIAL_CALLS];
} CallLengths;

/* The audio that each of a few calls, sent at full speed, takes to be decided. */
CallLengths voices_try_calls(const Voices *voices, TimbreClient *client);

/* `call_samples` of the speaker's voice, from a random place. */
const int16_t *voices_pick(const Voices *voices, size_t speaker, Rng *rng);
