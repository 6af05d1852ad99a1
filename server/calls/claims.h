/* The claims of a call that stays open.
 *
 * Each id has one attempt for each speaker on the call, however often it is claimed. The attempt is
 * tested when first claimed, and then at each scheduled look until it is settled. Asking again gets
 * the verdict on the latest test, so it yields no new score and no further failure. Only an id that
 * is accepted is tested again on demand, for a stricter rate. All tests share one Budget. */
#pragma once

#include "models/decision/budget.h"
#include "server/calls/open_call.h"
#include "server/calls/replay_check.h"

typedef struct {
    Evidence evidence;
    double rate; /* 0 if there has been no such test */
    bool late;   /* the question came after the call's first look */
} Test;

typedef struct {
    Test latest;
    Test accepted;   /* the strictest that passed, unless a later one rejected */
    int64_t number;  /* 0 unless it counts as a failure; it tells it from parallel attempts */
    bool refundable; /* it was counted only as part of a joint claim */
} Attempt;

/* An id that has been claimed. */
typedef struct Candidate {
    struct Candidate *next;
    SpeakerId id;
    bool claimed;          /* by the latest claim */
    SpeakerRecord speaker; /* as last read; its texts are valid only in that step */
    Cached *voiceprint;    /* from claims_load to claims_test */
    const ModelSession *session;
    Attempt attempt;
    ReplayCheck replay;
    bool replay_reported;
} Candidate;

/* Start it zeroed. */
typedef struct {
    Candidate *candidates;
    Claim latest;
    bool open;     /* the latest claim has yet to be settled */
    bool fresh;    /* and has yet to be considered at all */
    bool repeated; /* it asks about an attempt that had already been tested */
    Budget budget;
} Claims;

/* The candidates live in `arena`. */
MUST_CHECK bool claims_add(Claims *claims, Claim claim, Arena *arena, Error *error);

/* After a change of speaker: forgets every attempt, and asks the latest claim again. */
void claims_restart(Claims *claims);

/* Withdraws every accept. */
void claims_withdraw(Claims *claims);

/* Whether its accept stands, or it is part of the latest claim. */
bool candidate_matters(const Candidate *candidate);

/* A store step's part: reads the speakers that matter, with their voiceprints and fingerprints. */
MUST_CHECK bool claims_load(Claims *claims, const Service *service, Db *db, CallAnalysis *analysis,
                            Error *error);

/* Whether claims_test would use a look that is not scheduled. */
bool claims_want_look(const Claims *claims);

/* The compute step's part: runs the tests that are due at the latest look, and looks for replays.
 * If a repeat needs another round (see replay_explain), it undoes the tests and sets `*again`. */
MUST_CHECK bool claims_test(Claims *claims, CallAnalysis *analysis, bool scheduled_look,
                            bool *again, Error *error);

typedef struct {
    Candidate *candidate;
    Verdict verdict;
    double rate;
    Error note; /* may be empty */
    double passing_rate;
} ClaimAnswer;

/* The verdict on the claimed id that fits best. `findings` has the call's evidence of fraud. */
ClaimAnswer claims_answer(const Claims *claims, const Evidence *findings);

/* The writer's part: counts failures, or records an accept. */
MUST_CHECK bool claims_record(Claims *claims, const ClaimAnswer *answer, const Config *config,
                              Db *db, Error *error);

void claims_clear(Claims *claims);
