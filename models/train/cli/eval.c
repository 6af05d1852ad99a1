#include <string.h>
#include <strings.h>

#include "common/base/memory.h"
#include "common/console/json.h"
#include "models/train/cli/commands.h"
#include "models/train/eval/det.h"

typedef struct {
    const char *det_path;
    const char *column;
    TextList names;
    size_t resamples;
    bool json;
} Settings;

static const Option options[] = {
    {"det", "FILE.svg", "Draw every file's DET curve in one plot", .type = OPTION_TEXT,
     .offset = offsetof(Settings, det_path)},
    {"json", NULL, "Print one object for each file, each on a line, with rates as fractions",
     .type = OPTION_FLAG, .offset = offsetof(Settings, json)},
    {"column", "NAME", "The column of scores, such as raw_score for scores before Tnorm",
     .type = OPTION_TEXT, .offset = offsetof(Settings, column)},
    {"name", "TEXT", "What to call a file in the figures and the plot; once for each, in order",
     .type = OPTION_TEXTS, .offset = offsetof(Settings, names)},
    {"resamples", "N",
     "How often to resample speakers for intervals; 0 for none (default: 1000, or down to 100 for "
     "long files)",
     .type = OPTION_COUNT, .offset = offsetof(Settings, resamples), .most = 100000},
    {0},
};

static bool check_settings(const Settings *settings, size_t file_count, Error *error)
{
    /* Without this, "--det a.tsv b.tsv" would draw over a file of scores. */
    const char *ending = settings->det_path ? strrchr(settings->det_path, '.') : ".svg";
    if (!ending || strcasecmp(ending, ".svg") != 0)
        return error_set(error, "--det needs a file name that ends in .svg, not '%s'",
                         settings->det_path);
    if (settings->names.count && settings->names.count != file_count)
        return error_set(error, "give --name once for each of the %zu files, or not at all",
                         file_count);
    return true;
}

static bool print_reports(const Settings *settings, const Report *reports, size_t count,
                          Error *error)
{
    for (size_t i = 0; i < count; i++) {
        if (!settings->json) {
            fputs(i ? "\n" : "", stdout);
            report_print(&reports[i], stdout);
        } else if (!json_print_line(report_json(&reports[i]), error)) {
            return false;
        }
    }
    return !settings->det_path || det_write(settings->det_path, reports, count, error);
}

static bool run(Invocation *invocation, Error *error)
{
    const Settings *settings = invocation->settings;
    const size_t count = invocation->argument_count;
    if (!check_settings(settings, count, error))
        return false;
    Report *reports = memory_new(count, sizeof *reports, error);
    if (!reports)
        return false;
    bool ran = true;
    for (size_t i = 0; ran && i < count; i++) {
        const char *path = invocation->arguments[i];
        ran = report_make(path, settings->names.count ? settings->names.items[i] : path,
                          settings->column, settings->resamples, &reports[i], error);
    }
    ran = ran && print_reports(settings, reports, count, error);
    for (size_t i = 0; i < count; i++)
        report_clear(&reports[i]);
    free(reports);
    return ran;
}

const Command eval_command = {
    .name = "eval",
    .arguments = "SCORES...",
    .summary = "Measure error rates from files of scored trials",
    .details = "SCORES is what 'timbre-model score' prints, or - for standard input. It needs the "
               "columns label and score. Intervals need id, and are truer with path; figures by "
               "sex need gender, and accepts and rejects need decision. A trial without a score "
               "counts as not accepted. FA means false accepts; minDCF is NIST 2002's, normalised.",
    .least_arguments = 1,
    .most_arguments = ANY_NUMBER,
    .options = options,
    .defaults = &(const Settings){.column = "score", .resamples = RESAMPLES_BY_SIZE},
    .settings_size = sizeof(Settings),
    .run = run,
};
