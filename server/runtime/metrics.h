/* Every event that the daemon counts, from any thread. Nothing here names a speaker. */
#pragma once

#include <stdatomic.h>
#include <stddef.h>
#include <stdint.h>

typedef enum {
    PURPOSE_VERIFY,
    PURPOSE_ENROLL,
    PURPOSE_IDENTIFY,
    PURPOSE_WATCHLIST_ADD,
    PURPOSE_COUNT,
} PurposeKind;

enum {
    METRICS_MAX_ENUM = 32 /* above every Reason and Code of the protocol */
};

/* A call's result, as it is sent. */
typedef struct {
    PurposeKind purpose;
    int decision; /* the protocol's */
    int reason;
    const double *score; /* may be NULL */
    int64_t latency_us;  /* since the last audio that it rests on, or the End, was taken in */
} ResultEvent;

/* Start it zeroed. */
typedef struct {
    _Atomic int64_t connections; /* authenticated */
    _Atomic int64_t live_calls;
    _Atomic int64_t cached_voiceprints;
    _Atomic int64_t cache_bytes;
    _Atomic uint64_t cache_hits;
    _Atomic uint64_t cache_misses;
    _Atomic uint64_t results[PURPOSE_COUNT][METRICS_MAX_ENUM]; /* by Reason */
    _Atomic uint64_t failures[METRICS_MAX_ENUM];               /* by Code */
} Metrics;

void metrics_count_result(Metrics *metrics, const ResultEvent *event);
void metrics_count_failure(Metrics *metrics, int code);
