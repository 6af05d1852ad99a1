/* Every event that the daemon counts, from any thread. Nothing here names a speaker. */
#pragma once

#include <math.h>
#include <stdatomic.h>
#include <stddef.h>
#include <stdint.h>

typedef enum {
    PURPOSE_VERIFY,
    PURPOSE_ENROLL,
    PURPOSE_IDENTIFY,
    PURPOSE_WATCHLIST_ADD,
    PURPOSE_LISTEN,
    PURPOSE_STAFF_ADD,
    PURPOSE_COUNT,
} PurposeKind;

/* Why an AudioSocket connection ended. */
typedef enum {
    PBX_CAUSE_HANG_UP,
    PBX_CAUSE_ERROR,
    PBX_CAUSE_MALFORMED,
    PBX_CAUSE_TIMEOUT,
    PBX_CAUSE_DUPLICATE,
    PBX_CAUSE_FORBIDDEN,
    PBX_CAUSE_BUSY,
    PBX_CAUSE_COUNT,
} PbxCause;

enum {
    METRICS_MAX_ENUM = 32, /* above every Reason and Code of the protocol */
    HISTOGRAM_BOUNDS = 13
};

/* Each value counts once: under the first bound that it does not exceed, or else last. */
typedef struct {
    _Atomic uint64_t counts[HISTOGRAM_BOUNDS + 1];
    _Atomic int64_t sum_millionths;
} Histogram;

extern const double SCORE_BOUNDS[HISTOGRAM_BOUNDS];
extern const double LATENCY_BOUNDS_SECONDS[HISTOGRAM_BOUNDS];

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
    _Atomic int64_t indexed_voiceprints;
    _Atomic uint64_t damaged_records;
    _Atomic uint64_t impostor_trials; /* accepted calls, taken as claims to other customers */
    _Atomic uint64_t impostor_accepts;
    _Atomic uint64_t cache_hits;
    _Atomic uint64_t cache_misses;
    _Atomic uint64_t results[PURPOSE_COUNT][METRICS_MAX_ENUM]; /* by Reason */
    _Atomic uint64_t failures[METRICS_MAX_ENUM];               /* by Code */
    _Atomic uint64_t call_events[METRICS_MAX_ENUM];            /* by EventKind */
    Histogram scores;
    Histogram latencies[PURPOSE_COUNT];
    _Atomic int64_t certificate_expiry_seconds;
    _Atomic int64_t pbx_calls;
    _Atomic uint64_t pbx_closed[PBX_CAUSE_COUNT];
} Metrics;

/* NaN before any trial. */
static inline double metrics_false_accept_rate(const Metrics *metrics)
{
    const uint64_t accepts = metrics->impostor_accepts, trials = metrics->impostor_trials;
    return trials ? (double)accepts / (double)trials : NAN;
}

void metrics_count_result(Metrics *metrics, const ResultEvent *event);
void metrics_count_failure(Metrics *metrics, int code);
