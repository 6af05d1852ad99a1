#include <stdio.h>

#include "client/cli/commands/commands.h"
#include "client/cli/csv.h"
#include "client/cli/output.h"
#include "client/cli/period.h"
#include "client/cli/session.h"
#include "common/base/memory.h"

typedef struct {
    const char *since, *until;
    bool csv;
} ReportSettings;

static const Option OPTIONS[] = {
    {"since", "TIME", "Start here, rather than with the audit log", OPTION_TEXT,
     .offset = offsetof(ReportSettings, since)},
    {"until", "TIME", "End before this time, rather than now", OPTION_TEXT,
     .offset = offsetof(ReportSettings, until)},
    {"csv", NULL, "Print every figure on a line of its own, for a spreadsheet",
     .offset = offsetof(ReportSettings, csv)},
    {0},
};

static const struct {
    const char *key;
    Field columns[6];
} TABLES[] = {
    {"by_reason",
     {{"DECISION", "decision"}, {"REASON", "reason"}, {"COUNT", "count"}, {"SHARE", "share"}}},
    {"by_sex",
     {{"SEX", "sex"},
      {"DECISIONS", "decisions"},
      {"ACCEPTED", "accepted_share"},
      {"REJECTED", "rejected_share"},
      {"INCONCLUSIVE", "inconclusive_share"}}},
    {"by_speech", {{"SPEECH FROM", "from_seconds"}, {"DECISIONS", "count"}, {"SHARE", "share"}}},
    {"by_rate",
     {{"AT A RATE OF", "false_accept_rate"}, {"ACCEPTED", "accepted"}, {"SHARE", "share"}}},
    {"findings",
     {{"FINDING", "name"}, {"COUNT", "count"}, {"FRAUD", "fraud"}, {"GENUINE", "genuine"}}},
    {"marked", {{"MARKED DECISIONS", "name"}, {"FRAUD", "fraud"}, {"GENUINE", "genuine"}}},
};

static void print_summary(const Timbre__V1__Report *report)
{
    const Timbre__V1__DecisionCounts *total = report->total;
    printf("Period         %s to %s\n", output_time(report->since_ms).text,
           output_time(report->until_ms).text);
    printf("Calls          %llu\n", (unsigned long long)report->calls);
    printf("Decisions      %llu", (unsigned long long)total->decisions);
    if (total->decisions)
        printf(": %.1f%% accepted, %.1f%% rejected, %.1f%% inconclusive\n"
               "Speech         %.1f s to a decision, on average",
               100 * total->accepted_share, 100 * total->rejected_share,
               100 * total->inconclusive_share, report->mean_speech_seconds);
    printf("\nFalse accepts  %g%% promised, ", 100 * report->false_accept_rate);
    if (report->impostor_trials)
        printf("%.2f%% measured (95%% interval %.2f%% to %.2f%%, %llu trials)\n",
               100 * report->measured_false_accept_rate, 100 * report->measured_low_rate,
               100 * report->measured_high_rate, (unsigned long long)report->impostor_trials);
    else
        puts("not measured: that takes accepted calls, and other customers");
}

static void print_tables(const Timbre__V1__Report *report)
{
    json_t *object = message_to_json(&report->base);
    for (size_t i = 0; i < COUNT_OF(TABLES); i++) {
        if (!report->calls || !json_array_size(json_object_get(object, TABLES[i].key)))
            continue;
        putchar('\n');
        listing_add(&(Listing){.key = TABLES[i].key, .columns = TABLES[i].columns}, &report->base);
    }
    json_decref(object);
}

/* A line for each number of a message, or of a row of one of its tables, with the fields that say
 * which row it is. */
static void print_figures(const char *table, json_t *row, bool *begun)
{
    static const char *const LABELS[] = {"start_ms", "sex",          "decision",         "reason",
                                         "name",     "from_seconds", "false_accept_rate"};
    json_t *line = json_pack("{s:s}", "table", table), *value;
    for (size_t i = 0; i < COUNT_OF(LABELS); i++) {
        json_t *label = *table ? json_object_get(row, LABELS[i]) : NULL;
        json_object_set(line, LABELS[i], label ? label : json_null());
    }
    const char *key;
    json_object_foreach(row, key, value)
    {
        if (!json_is_number(value) || json_object_get(line, key) == value)
            continue;
        json_object_set_new(line, "figure", json_string(key));
        json_object_set(line, "value", value);
        if (!*begun)
            csv_print_header(line);
        *begun = true;
        csv_print_row(line);
    }
    json_decref(line);
}

static void print_csv(const Timbre__V1__Report *report)
{
    json_t *object = message_to_json(&report->base), *value;
    bool begun = false;
    print_figures("", object, &begun);
    const char *key;
    json_object_foreach(object, key, value)
    {
        if (json_is_object(value))
            print_figures(key, value, &begun);
        for (size_t i = 0; i < json_array_size(value); i++)
            print_figures(key, json_array_get(value, i), &begun);
    }
    json_decref(object);
}

static bool run(Invocation *invocation, Error *error)
{
    const ReportSettings *settings = invocation->settings;
    Session *session = invocation->globals;
    Timbre__V1__ReportQuery query = PB(REPORT_QUERY__INIT);
    if (settings->csv && session->json)
        return error_set(error, "give --csv or --json, not both");
    if (!period_parse_time(settings->since, &query.since_ms, error) ||
        !period_parse_time(settings->until, &query.until_ms, error))
        return false;
    const Reply *reply =
        session_ask(session, REQUEST(REPORT, .report = &query), REPLY(REPORT), error);
    if (!reply)
        return false;
    if (session->json) {
        output_json(message_to_json(&reply->report->base));
    } else if (settings->csv) {
        print_csv(reply->report);
    } else {
        print_summary(reply->report);
        print_tables(reply->report);
    }
    return true;
}

const Command report_command = {
    .name = "report",
    .summary = "Show how callers fared in a period, and whether the false-accept rate held",
    .details = TIME_HELP,
    .options = OPTIONS,
    .settings_size = sizeof(ReportSettings),
    .run = run,
};
