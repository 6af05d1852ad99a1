#include "server/runtime/metrics.h"

#include <math.h>

const double SCORE_BOUNDS[HISTOGRAM_BOUNDS] = {-2, -1, 0, 1, 2, 3, 4, 5, 6, 8, 10, 15, 20};
const double LATENCY_BOUNDS_SECONDS[HISTOGRAM_BOUNDS] = {
    0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10};

static void observe(Histogram *histogram, const double *bounds, double value)
{
    size_t bucket = 0;
    while (bucket < HISTOGRAM_BOUNDS && value > bounds[bucket])
        bucket++;
    histogram->counts[bucket]++;
    histogram->sum_millionths += llround(value * 1e6);
}

void metrics_count_result(Metrics *metrics, const ResultEvent *event)
{
    metrics->results[event->purpose][event->reason]++;
    observe(&metrics->latencies[event->purpose], LATENCY_BOUNDS_SECONDS,
            (double)event->latency_us / 1e6);
    if (event->score && event->purpose == PURPOSE_VERIFY)
        observe(&metrics->scores, SCORE_BOUNDS, *event->score);
}

void metrics_count_failure(Metrics *metrics, int code)
{
    metrics->failures[code]++;
}
