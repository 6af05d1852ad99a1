#include "models/train/eval/report.h"

#include <math.h>

#include "common/base/memory.h"
#include "common/console/text.h"

enum {
    RESAMPLED_TRIALS = 200000000,
    TITLE_COLUMNS = 22,
    CELL_COLUMNS = 21,
    CELL_BYTES = 64
};

static const struct {
    const char *key;
    const char *title;
    double scale;
    int decimals;
} figures[FIGURE_COUNT] = {
    [FIGURE_EER] = {"eer", "EER %", 100, 2},
    [FIGURE_MIN_DCF] = {"min_dcf", "minDCF", 1, 3},
    [FIGURE_MISS_AT_1_PERCENT] = {"miss_at_1_percent", "Misses % at 1% FA", 100, 1},
    [FIGURE_MISS_AT_TENTH_PERCENT] = {"miss_at_0_1_percent", "Misses % at 0.1% FA", 100, 1},
    [FIGURE_TRUE_ACCEPTS] = {"true_accepts", "Targets accepted %", 100, 1},
    [FIGURE_FALSE_REJECTS] = {"false_rejects", "Targets rejected %", 100, 1},
    [FIGURE_FALSE_ACCEPTS] = {"false_accepts", "Impostors accepted %", 100, 2},
    [FIGURE_TRUE_REJECTS] = {"true_rejects", "Impostors rejected %", 100, 1},
};

static const struct {
    const char *key;
    const char *title;
    size_t offset;
} counts[] = {
    {"speakers", "Speakers", offsetof(Summary, speaker_count)},
    {"targets", "Target trials", offsetof(Summary, target_count)},
    {"nontargets", "Impostor trials", offsetof(Summary, nontarget_count)},
    {"unscored", "Without a score", offsetof(Summary, unscored_count)},
};

static const char *const sex_names[] = {
    [SEX_UNKNOWN] = "all", [SEX_FEMALE] = "female", [SEX_MALE] = "male"};

bool report_make(const char *path, const char *name, const char *score_column, size_t resamples,
                 Report *report, Error *error)
{
    Scores scores;
    People people = {0};
    bool made =
        scores_read(path, score_column, &scores, error) && people_find(&scores, &people, error);
    *report = (Report){.name = name, .unlabelled_count = scores.unlabelled_count};
    if (resamples == RESAMPLES_BY_SIZE)
        resamples = MIN(MAX(RESAMPLED_TRIALS / (scores.count + 1), 100), 1000);
    for (Sex sex = SEX_UNKNOWN; made && sex <= SEX_MALE; sex++)
        made = summary_make(&scores, &people, sex, resamples, &report->by_sex[sex], error);
    people_clear(&people);
    scores_clear(&scores);
    return made;
}

void report_clear(Report *report)
{
    for (Sex sex = SEX_UNKNOWN; sex <= SEX_MALE; sex++)
        free(report->by_sex[sex].trials);
}

static bool has_trials(const Summary *summary)
{
    return summary->target_count + summary->nontarget_count > 0;
}

static size_t count_of(const Summary *summary, size_t row)
{
    return *(const size_t *)((const char *)summary + counts[row].offset);
}

static void print_row(const Report *report, const char *title, char cells[][CELL_BYTES], FILE *out)
{
    int padding = TITLE_COLUMNS - fprintf(out, "%s", title);
    for (Sex sex = SEX_UNKNOWN; sex <= SEX_MALE; sex++)
        if (has_trials(&report->by_sex[sex])) {
            fprintf(out, "%*s", MAX(padding, 1), "");
            padding = CELL_COLUMNS - fprintf(out, "%s", cells[sex]);
        }
    fputc('\n', out);
}

static void format_estimate(const Summary *summary, Figure figure, char cell[CELL_BYTES])
{
    const Estimate *estimate = &summary->figures[figure];
    const double scale = figures[figure].scale;
    const int decimals = figures[figure].decimals;
    if (isnan(estimate->value))
        snprintf(cell, CELL_BYTES, "too few trials");
    else if (isnan(estimate->low))
        snprintf(cell, CELL_BYTES, "%.*f", decimals, scale * estimate->value);
    else
        snprintf(cell, CELL_BYTES, "%.*f (%.*f-%.*f)", decimals, scale * estimate->value, decimals,
                 scale * estimate->low, decimals, scale * estimate->high);
}

static void print_notes(const Report *report, FILE *out)
{
    const Summary *all = &report->by_sex[SEX_UNKNOWN];
    if (!isnan(all->figures[FIGURE_EER].low))
        fprintf(out, "In brackets: 95%% intervals from resampling speakers.\n");
    else if (all->speaker_count == 0)
        fprintf(out, "Intervals need an id column.\n");
    if (report->unlabelled_count)
        fprintf(out, "Trials left out for having no label: %zu.\n", report->unlabelled_count);
}

void report_print(const Report *report, FILE *out)
{
    const Summary *all = &report->by_sex[SEX_UNKNOWN];
    char cells[SEX_MALE + 1][CELL_BYTES];
    fprintf(out, "%s\n", TEXT_ESCAPED(report->name));
    for (Sex sex = SEX_UNKNOWN; sex <= SEX_MALE; sex++)
        snprintf(cells[sex], CELL_BYTES, "%s", sex_names[sex]);
    print_row(report, "", cells, out);
    for (size_t row = 0; row < COUNT_OF(counts); row++) {
        for (Sex sex = SEX_UNKNOWN; sex <= SEX_MALE; sex++)
            snprintf(cells[sex], CELL_BYTES, "%zu", count_of(&report->by_sex[sex], row));
        if (count_of(all, row))
            print_row(report, counts[row].title, cells, out);
    }
    for (Figure figure = 0; figure < FIGURE_COUNT; figure++) {
        for (Sex sex = SEX_UNKNOWN; sex <= SEX_MALE; sex++)
            format_estimate(&report->by_sex[sex], figure, cells[sex]);
        if (figure < FIGURE_TRUE_ACCEPTS || !isnan(all->figures[figure].value))
            print_row(report, figures[figure].title, cells, out);
    }
    print_notes(report, out);
}

/* Jansson's setters take NULL and return nonzero, so failures can be gathered. */
static int add_summary(json_t *object, const Summary *summary)
{
    int failed = 0;
    for (size_t row = 0; row < COUNT_OF(counts); row++)
        failed |= json_object_set_new(object, counts[row].key,
                                      json_integer((json_int_t)count_of(summary, row)));
    json_t *intervals = json_object();
    for (Figure figure = 0; figure < FIGURE_COUNT; figure++) {
        const Estimate *estimate = &summary->figures[figure];
        failed |=
            json_object_set_new(object, figures[figure].key,
                                isnan(estimate->value) ? json_null() : json_real(estimate->value));
        failed |= json_object_set_new(
            intervals, figures[figure].key,
            isnan(estimate->low) ? json_null() : json_pack("[ff]", estimate->low, estimate->high));
    }
    return failed | json_object_set_new(object, "intervals", intervals);
}

json_t *report_json(const Report *report)
{
    json_t *object = json_pack("{sssI}", "name", TEXT_ESCAPED(report->name), "unlabelled",
                               (json_int_t)report->unlabelled_count);
    int failed = add_summary(object, &report->by_sex[SEX_UNKNOWN]);
    for (Sex sex = SEX_FEMALE; sex <= SEX_MALE; sex++) {
        const bool any = has_trials(&report->by_sex[sex]);
        json_t *part = any ? json_object() : json_null();
        failed |= any && add_summary(part, &report->by_sex[sex]);
        failed |= json_object_set_new(object, sex_names[sex], part);
    }
    if (failed)
        json_decref(object);
    return failed ? NULL : object;
}
