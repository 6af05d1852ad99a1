/* What a load test measured. */
#pragma once

#include "client/lib/timbre.h"
#include "common/base/error.h"

typedef struct {
    size_t decisions[TIMBRE_REJECT + 1];
    size_t refused, failed;
    TimbreError first_failure;

    /* Over the time at full load. */
    double seconds;
    float *latencies_ms; /* one for each verdict */
    size_t verdicts, capacity;
    double call_seconds; /* of the calls that the daemon had taken up */
    double cores;        /* the generator's */
    size_t ticks, late_ticks;
} Report;

enum {
    LATE_MS = 5
};

MUST_CHECK bool report_add_latency(Report *report, double latency_ms, Error *error);
void report_add_failure(Report *report, const TimbreError *failure);

void report_print(Report *report, bool json);
