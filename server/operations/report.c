/* The report on a period, from the store's tallies. docs/console.md defines its figures. */
#include <math.h>
#include <string.h>

#include "common/base/memory.h"
#include "models/decision/decide.h"
#include "server/operations/operations.h"
#include "server/store/call_log.h"
#include "server/store/marks.h"

#define LATEST_MS 253402300800000 /* the year 10000, so that sums of times cannot overflow */
#define Z_95 1.96

enum {
    MAX_STEPS = 72,
    MAX_REASONS = 64,
    SEXES = 3
};

typedef Timbre__V1__DecisionCounts Counts;

/* The message, and the rows of its tables. */
typedef struct {
    Timbre__V1__Report report;
    Counts total;
    Counts by_sex[SEXES];
    Counts by_time[MAX_STEPS];
    Timbre__V1__ReasonCount by_reason[MAX_REASONS];
    Timbre__V1__SpeechCount by_speech[SPEECH_BINS];
    Timbre__V1__RateCount by_rate[PASSING_RATE_COUNT];
    uint64_t rated; /* decisions that have a passing rate, which 0.1.0's lack */
    double speech_seconds;
    double accepts_squared;
} Summary;

static double share(uint64_t part, uint64_t whole)
{
    return whole ? (double)part / (double)whole : 0;
}

static void count_decisions(Counts *counts, const Tally *tally)
{
    uint64_t *kind = strcmp(tally->decision, "accept") == 0   ? &counts->accepted
                     : strcmp(tally->decision, "reject") == 0 ? &counts->rejected
                                                              : &counts->inconclusive;
    *kind += (uint64_t)tally->count;
    counts->decisions += (uint64_t)tally->count;
    counts->accepted_share = share(counts->accepted, counts->decisions);
    counts->rejected_share = share(counts->rejected, counts->decisions);
    counts->inconclusive_share = share(counts->inconclusive, counts->decisions);
}

static void count_reason(Summary *summary, const Tally *tally)
{
    Timbre__V1__ReasonCount *row = summary->by_reason;
    while (row->reason && strcmp(row->reason, tally->reason) != 0 &&
           row < &summary->by_reason[MAX_REASONS - 1])
        row++;
    summary->report.n_by_reason += !row->reason;
    *row = (Timbre__V1__ReasonCount){MESSAGE(reason_count), .decision = (char *)tally->decision,
                                     .reason = (char *)tally->reason,
                                     .count = row->count + (uint64_t)tally->count};
}

static void add_tally(void *context, const Tally *tally)
{
    Summary *summary = context;
    Timbre__V1__Report *report = &summary->report;
    const uint64_t count = (uint64_t)tally->count;
    if (strcmp(tally->action, CALL_LOG_ACTION) != 0 || strcmp(tally->reason, CALL_LOG_START) == 0)
        report->calls += count;
    if (!*tally->decision || !count)
        return;
    count_decisions(&summary->total, tally);
    count_decisions(&summary->by_sex[MIN((size_t)tally->sex, SEXES - 1)], tally);
    count_decisions(&summary->by_time[tally->step], tally);
    count_reason(summary, tally);
    summary->by_speech[MIN((size_t)tally->speech_bin, SPEECH_BINS - 1)].count += count;
    summary->speech_seconds += tally->speech_seconds;
    report->impostor_trials += (uint64_t)tally->impostor_trials;
    report->impostor_accepts += (uint64_t)tally->impostor_accepts;
    summary->accepts_squared += (double)tally->impostor_accepts_squared;
    summary->rated += tally->passing_rate > 0 ? count : 0;
    for (size_t i = 0; i < PASSING_RATE_COUNT && tally->passing_rate > 0; i++)
        summary->by_rate[i].accepted += tally->passing_rate <= PASSING_RATES[i] ? count : 0;
}

/* Wilson's score interval. One call's trials tend to fail together, so their number is divided by
 * a design effect: the false accepts' variance from call to call, over that of a Poisson count. */
static void measure_rate(Timbre__V1__Report *report, double accepts_squared)
{
    if (!report->impostor_trials)
        return;
    const double effect =
        report->impostor_accepts ? accepts_squared / (double)report->impostor_accepts : 1;
    const double trials = (double)report->impostor_trials / effect;
    const double rate = share(report->impostor_accepts, report->impostor_trials);
    const double pull = Z_95 * Z_95 / trials;
    const double spread = sqrt(pull * rate * (1 - rate) + pull * pull / 4);
    report->measured_false_accept_rate = rate;
    report->measured_low_rate = rate > 0 ? (rate + pull / 2 - spread) / (1 + pull) : 0;
    report->measured_high_rate = (rate + pull / 2 + spread) / (1 + pull);
}

static int compare_commonest_first(const void *left, const void *right)
{
    const Timbre__V1__ReasonCount *a = left, *b = right;
    return a->count == b->count ? strcmp(a->reason, b->reason) : a->count < b->count ? 1 : -1;
}

static void complete_tables(Summary *summary, double strictest_rate)
{
    Timbre__V1__Report *report = &summary->report;
    const uint64_t decisions = summary->total.decisions;
    qsort(summary->by_reason, report->n_by_reason, sizeof *summary->by_reason,
          compare_commonest_first);
    for (size_t i = 0; i < report->n_by_reason; i++)
        summary->by_reason[i].share = share(summary->by_reason[i].count, decisions);
    for (size_t i = 0; i < SPEECH_BINS; i++) {
        const uint64_t count = summary->by_speech[i].count;
        summary->by_speech[i] =
            (Timbre__V1__SpeechCount){MESSAGE(speech_count), .from_seconds = SPEECH_BIN_SECONDS[i],
                                      .count = count, .share = share(count, decisions)};
    }
    for (size_t i = 0; i < PASSING_RATE_COUNT && PASSING_RATES[i] >= strictest_rate; i++) {
        const uint64_t accepted = summary->by_rate[i].accepted;
        summary->by_rate[report->n_by_rate++] =
            (Timbre__V1__RateCount){MESSAGE(rate_count), .false_accept_rate = PASSING_RATES[i],
                                    .accepted = accepted, .share = share(accepted, summary->rated)};
    }
    report->mean_speech_seconds = decisions ? summary->speech_seconds / (double)decisions : 0;
    measure_rate(report, summary->accepts_squared);
}

/* Makes a repeated field of an array of messages. */
static void *list_rows(Db *db, void *rows, size_t count, size_t size, Error *error)
{
    void **pointers = arena_take(&db->sql.arena, count, sizeof *pointers, error);
    for (size_t i = 0; pointers && i < count; i++)
        pointers[i] = (char *)rows + i * size;
    return pointers;
}

#define LIST_ROWS(table)                                                                           \
    (summary->report.table =                                                                       \
         list_rows(db, summary->table, summary->report.n_##table, sizeof *summary->table, error))

static Timbre__V1__MarkCount **list_marks(Db *db, const MarkCount *counts, const size_t *count,
                                          Error *error)
{
    Timbre__V1__MarkCount **rows = counts ? messages_new(db, *count, sizeof **rows, error) : NULL;
    for (size_t i = 0; rows && i < *count; i++)
        *rows[i] = (Timbre__V1__MarkCount){
            MESSAGE(mark_count), .name = (char *)counts[i].name, .count = (uint64_t)counts[i].count,
            .fraud = (uint64_t)counts[i].fraud, .genuine = (uint64_t)counts[i].genuine};
    return rows;
}

static bool add_marks(Timbre__V1__Report *report, Db *db, Period period, Error *error)
{
    size_t *findings = &report->n_findings, *marked = &report->n_marked;
    return (report->findings =
                list_marks(db, marks_of_findings(db, period, findings, error), findings, error)) &&
           (report->marked =
                list_marks(db, marks_of_decisions(db, period, marked, error), marked, error));
}

static bool choose_period(Stream *stream, Db *db, Period *period, Error *error)
{
    const Timbre__V1__ReportQuery *query = stream->request->report;
    *period = (Period){stream->caller.tenant, (int64_t)MIN(query->since_ms, LATEST_MS - 1),
                       query->until_ms ? (int64_t)MIN(query->until_ms, LATEST_MS) : db->now_ms + 1};
    if (period->since_ms >= period->until_ms)
        return stream_refuse(stream, INVALID, error, "the period must begin before it ends");
    if (query->since_ms)
        return true;
    if (!tallies_earliest(db, period->tenant, &period->since_ms, error))
        return false;
    if (period->since_ms <= 0 || period->since_ms >= period->until_ms)
        period->since_ms = period->until_ms - 1;
    return true;
}

/* A step is an hour, or whole days. */
static void start_summary(Summary *summary, Period period)
{
    static const char *const SEX_NAMES[SEXES] = {
        [SEX_UNKNOWN] = "unknown", [SEX_FEMALE] = "female", [SEX_MALE] = "male"};
    const int64_t first_hour = period.since_ms / HOUR_MS;
    const int64_t last_hour = (period.until_ms - 1) / HOUR_MS - first_hour;
    const int64_t step = last_hour < MAX_STEPS ? 1 : 24 * (last_hour / 24 / MAX_STEPS + 1);
    summary->report = (Timbre__V1__Report){MESSAGE(report),
                                           .since_ms = (uint64_t)period.since_ms,
                                           .until_ms = (uint64_t)period.until_ms,
                                           .step_ms = (uint64_t)(step * HOUR_MS),
                                           .total = &summary->total,
                                           .n_by_sex = SEXES,
                                           .n_by_time = (size_t)(last_hour / step + 1),
                                           .n_by_speech = SPEECH_BINS};
    summary->total = (Counts){MESSAGE(decision_counts)};
    for (size_t i = 0; i < SEXES; i++)
        summary->by_sex[i] = (Counts){MESSAGE(decision_counts), .sex = (char *)SEX_NAMES[i]};
    for (int64_t i = 0; i < MAX_STEPS; i++)
        summary->by_time[i] = (Counts){MESSAGE(decision_counts),
                                       .start_ms = (uint64_t)((first_hour + i * step) * HOUR_MS)};
}

bool serve_report(Stream *stream, Db *db, Error *error)
{
    Period period;
    Summary *summary = arena_take(&db->sql.arena, 1, sizeof *summary, error);
    if (!summary || !choose_period(stream, db, &period, error))
        return false;
    Timbre__V1__Report *report = &summary->report;
    start_summary(summary, period);
    SharedModel *model = model_registry_current(stream->service->models, db, error);
    if (!model)
        return false;
    const double strictest_rate = model_strictest_rate(model->model);
    shared_model_release(model);
    report->false_accept_rate = policy_rate(stream->service->config, stream->caller.policy);
    if (!tallies_read(db, period, (int64_t)report->step_ms / HOUR_MS, add_tally, summary, error))
        return false;
    complete_tables(summary, strictest_rate);
    return LIST_ROWS(by_sex) && LIST_ROWS(by_time) && LIST_ROWS(by_reason) &&
           LIST_ROWS(by_speech) && LIST_ROWS(by_rate) && add_marks(report, db, period, error) &&
           stream_reply(stream, REPLY(REPORT, .report = report), error);
}
