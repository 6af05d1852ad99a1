#include "server/runtime/metrics.h"

void metrics_count_result(Metrics *metrics, const ResultEvent *event)
{
    metrics->results[event->purpose][event->reason]++;
}

void metrics_count_failure(Metrics *metrics, int code)
{
    metrics->failures[code]++;
}
