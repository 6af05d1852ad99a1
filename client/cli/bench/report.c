#include "client/cli/bench/report.h"

#include <math.h>

#include "client/cli/output.h"
#include "common/base/memory.h"
#include "common/console/text.h"

bool report_add_latency(Report *report, double latency_ms, Error *error)
{
    float *latencies = memory_grow(report->latencies_ms, &report->capacity, report->verdicts + 1,
                                   sizeof *latencies, error);
    if (!latencies)
        return false;
    report->latencies_ms = latencies;
    latencies[report->verdicts++] = (float)latency_ms;
    return true;
}

void report_add_failure(Report *report, const TimbreError *failure)
{
    if (failure->code == TIMBRE_ERROR_BUSY)
        report->refused++;
    else if (report->failed++ == 0)
        report->first_failure = *failure;
}

static int compare_floats(const void *left, const void *right)
{
    const float a = *(const float *)left, b = *(const float *)right;
    return (a > b) - (a < b);
}

static double quantile_ms(const Report *report, double share)
{
    const size_t rank = (size_t)ceil(share * (double)report->verdicts);
    return rank ? round(100.0 * report->latencies_ms[rank - 1]) / 100 : NAN;
}

static double per_second(const Report *report, double amount)
{
    return report->seconds > 0 ? amount / report->seconds : 0;
}

static double late_share(const Report *report)
{
    return (double)report->late_ticks / (double)MAX(report->ticks, 1);
}

static void print_json(const Report *report)
{
    const size_t *counts = report->decisions;
    const size_t total =
        counts[TIMBRE_ACCEPT] + counts[TIMBRE_REJECT] + counts[TIMBRE_INCONCLUSIVE];
    json_t *latency = json_pack("{s:f, s:f, s:f, s:f}", "p50", quantile_ms(report, 0.5), "p90",
                                quantile_ms(report, 0.9), "p99", quantile_ms(report, 0.99), "max",
                                quantile_ms(report, 1));
    output_json(json_pack(
        "{s:f, s:f, s:f, s:I, s:I, s:I, s:I, s:I, s:I, s:s, s:o?, s:f, s:f}", "seconds",
        report->seconds, "live_calls", per_second(report, report->call_seconds),
        "decisions_per_second", per_second(report, (double)report->verdicts), "decisions",
        (json_int_t)total, "accepted", (json_int_t)counts[TIMBRE_ACCEPT], "rejected",
        (json_int_t)counts[TIMBRE_REJECT], "inconclusive", (json_int_t)counts[TIMBRE_INCONCLUSIVE],
        "refused", (json_int_t)report->refused, "failed", (json_int_t)report->failed,
        "first_failure", TEXT_ESCAPED(report->first_failure.message), "latency_ms", latency,
        "generator_cores", report->cores, "generator_late_share", late_share(report)));
}

static void print_for_people(const Report *report)
{
    printf("Live calls  %.0f on average, for %.1f s\n", per_second(report, report->call_seconds),
           report->seconds);
    printf("Decisions   %zu in that time, %.1f a second\n", report->verdicts,
           per_second(report, (double)report->verdicts));
    printf("Whole run   %zu accepted, %zu rejected, %zu inconclusive\n",
           report->decisions[TIMBRE_ACCEPT], report->decisions[TIMBRE_REJECT],
           report->decisions[TIMBRE_INCONCLUSIVE]);
    if (report->verdicts)
        printf("Latency     median %.1f ms, 90%% %.1f ms, 99%% %.1f ms, worst %.1f ms\n",
               quantile_ms(report, 0.5), quantile_ms(report, 0.9), quantile_ms(report, 0.99),
               quantile_ms(report, 1));
    printf("Refused     %zu\n", report->refused);
    printf("Failed      %zu%s%s\n", report->failed, report->failed ? "; the first: " : "",
           TEXT_ESCAPED(report->first_failure.message));
    printf("Generator   %.0f%% of a core; over %d ms late %.1f%% of the time, which the latency "
           "includes\n",
           100 * report->cores, LATE_MS, 100 * late_share(report));
}

void report_print(Report *report, bool json)
{
    if (report->verdicts)
        qsort(report->latencies_ms, report->verdicts, sizeof(float), compare_floats);
    (json ? print_json : print_for_people)(report);
}
