/* What a call comes to: a verdict with all else that its reply and its audit row say. */
#pragma once

#include "models/decision/verdict.h"
#include "models/engine/customer_cohort.h"
#include "server/streams/stream.h"

typedef struct {
    char entry[NAME_BYTES]; /* the listed voice that the call matches, or "" */
    bool by_id; /* the entry matches the claimed id's voiceprint instead; there is no score */
    AuditScore score;
} WatchlistHit;

typedef struct {
    Timbre__V1__Decision decision;
    Timbre__V1__Reason reason;
    bool scored;
    AuditScore score;
    double base_threshold;
    RaisedBy raised_by;
    double passing_rate;
    ImpostorTrials impostors;
    double speech_seconds;
    double missing_seconds;
    double audio_seconds;
    const char *model;
    const WatchlistHit *watchlist; /* whatever the reason; may be NULL */
    int64_t locked_until_ms;
    bool retried;
    bool outdated;
    bool migrated;
    const char *note;   /* goes after the reason's sentence */
    const char *detail; /* for the audit row, if there is no watchlist entry */
    Timbre__V1__Candidate **candidates;
    size_t candidate_count;
    char **same_voice; /* ids */
    size_t same_voice_count;
    int64_t customers_searched;
    bool different_voice;
} Outcome;

Outcome outcome_of(Verdict verdict);
WireLabel outcome_reason(const Outcome *outcome);

/* The reason as a sentence. */
void outcome_explain(const Outcome *outcome, Error *text);

MUST_CHECK Timbre__V1__Result *outcome_message(const Outcome *outcome, Arena *arena, Error *error);

/* Fills in the outcome's part of an audit row. */
MUST_CHECK bool outcome_row(const Outcome *outcome, Arena *arena, AuditEntry *entry, Error *error);

/* A hit's own part of an audit row. */
AuditEntry watchlist_hit_row(const WatchlistHit *hit, const char *speaker);
