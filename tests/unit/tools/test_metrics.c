#include <stdio.h>

#include "common/base/memory.h"
#include "common/base/rng.h"
#include "models/train/eval/report.h"
#include "tests/unit/tools/scratch.h"

static Metrics measure(ScoredTrial *trials, size_t count)
{
    metrics_sort(trials, count);
    return metrics_measure(trials, count, NULL);
}

static void extremes_and_ties(void **state)
{
    (void)state;
    const struct {
        double targets[2], impostors[2], eer, min_dcf;
    } cases[] = {
        {{3, 2}, {1, 0}, 0, 0},      {{1, 0}, {3, 2}, 1, 1},
        {{3, 1}, {2, 0}, 0.5, 0.5},  {{1, 1}, {1, 1}, 0.5, 1},
        {{2, 1}, {1, 0}, 0.25, 0.5}, {{1, -INFINITY}, {-INFINITY, -INFINITY}, 0.5, 0.5},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        ScoredTrial trials[4];
        for (size_t t = 0; t < 4; t++)
            trials[t] =
                (ScoredTrial){t < 2 ? cases[i].targets[t] : cases[i].impostors[t - 2], t < 2, 0};
        const Metrics metrics = measure(trials, 4);
        assert_near(metrics.eer, cases[i].eer, 1e-12);
        assert_near(metrics.min_dcf, cases[i].min_dcf, 1e-12);
        assert_true(isnan(metrics.miss_at_1_percent));
    }
}

static double normal_below(double deviations)
{
    return erfc(-deviations / M_SQRT2) / 2;
}

static void normal_scores_give_the_textbook_rates(void **state)
{
    (void)state;
    enum {
        EACH = 5000
    };
    ScoredTrial trials[2 * EACH];
    for (size_t i = 0; i < EACH; i++) {
        const double score = probit((i + 0.5) / EACH);
        trials[2 * i] = (ScoredTrial){score, false, 0};
        trials[2 * i + 1] = (ScoredTrial){score + 3, true, 0};
    }
    const Metrics metrics = measure(trials, COUNT_OF(trials));
    const double cheapest = 1.5 + log(9.9) / 3;
    assert_near(probit(0.975), 1.959964, 1e-6);
    assert_near(metrics.eer, normal_below(-1.5), 5e-4);
    assert_near(metrics.min_dcf, normal_below(cheapest - 3) + 9.9 * normal_below(-cheapest), 2e-3);
    assert_near(metrics.miss_at_1_percent, normal_below(2.326348 - 3), 2e-3);
    assert_near(metrics.miss_at_tenth_percent, normal_below(3.090232 - 3), 0.015);
}

static void a_weight_is_a_repeat(void **state)
{
    (void)state;
    const double groups[] = {0, 1, 3};
    ScoredTrial once[600];
    ScoredTrial repeated[1800];
    size_t count = 0;
    TrialWeights weights = {.groups = groups};
    Rng rng = rng_new(1, 0);
    for (size_t i = 0; i < COUNT_OF(once); i++) {
        once[i] = (ScoredTrial){round(4 * rng_normal(&rng)) + (i < 100 ? 8 : 0), i < 100, i % 3};
        *(i < 100 ? &weights.targets : &weights.nontargets) += groups[i % 3];
        for (int copy = 0; copy < groups[i % 3]; copy++)
            repeated[count++] = once[i];
    }
    metrics_sort(once, COUNT_OF(once));
    const Metrics weighted = metrics_measure(once, COUNT_OF(once), &weights);
    const Metrics plain = measure(repeated, count);
    assert_near(weighted.eer, plain.eer, 1e-12);
    assert_near(weighted.min_dcf, plain.min_dcf, 1e-12);
    assert_near(weighted.miss_at_1_percent, plain.miss_at_1_percent, 1e-12);
}

static Report report_on(const char *path)
{
    Report report;
    Error error = {""};
    const bool made = report_make(path, path, "score", 200, &report, &error);
    assert_string_equal(error.message, "");
    require(made);
    return report;
}

static void ids_of_one_person_are_one_speaker(void **state)
{
    (void)state;
    const struct {
        const char *rows;
        size_t speakers;
    } cases[] = {
        {"ann,a,1,1\nanna,a,1,1\nbob,a,0,0\n", 2},
        {"7-1,a,1,1\n7-2,b,1,1\n8-1,a,0,0\n8-2,b,0,0\n", 2},
        {"user-1,a,1,1\nuser-2,b,1,1\nuser-3,a,0,0\n", 3},
        {"user-1,a,1,1\nuser-2,b,1,1\nuser-1,c,0,0\n", 2},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        char text[256];
        snprintf(text, sizeof text, "id,path,label,score\n%s", cases[i].rows);
        scratch_write("scores", text);
        Report report = report_on("scores");
        assert_int_equal(report.by_sex[SEX_UNKNOWN].speaker_count, cases[i].speakers);
        report_clear(&report);
    }
}

/* Most of a target's score belongs to its speaker, so more trials of each tell little more. */
static void write_population(Rng *rng, const char *path)
{
    enum {
        SPEAKERS = 30,
        CALLS = 12,
        IMPOSTORS = 2
    };
    FILE *file = fopen(path, "w");
    require(file);
    fprintf(file, "id,path,label,score\n");
    for (int speaker = 0; speaker < SPEAKERS; speaker++) {
        const double own = 2 + 0.96 * rng_normal(rng);
        for (int call = 0; call < CALLS; call++)
            for (int step = 0; step <= IMPOSTORS; step++)
                fprintf(file, "s%d,s%d/%d,%d,%f\n", (speaker + step) % SPEAKERS, speaker, call,
                        step == 0, step ? rng_normal(rng) : own + 0.28 * rng_normal(rng));
    }
    fclose(file);
}

static void intervals_cover_the_true_rate(void **state)
{
    (void)state;
    Rng rng = rng_new(1, 0);
    int covered = 0;
    double width = 0;
    for (int round = 0; round < 50; round++) {
        write_population(&rng, "scores");
        Report report = report_on("scores");
        const Estimate eer = report.by_sex[SEX_UNKNOWN].figures[FIGURE_EER];
        covered += eer.low <= normal_below(-1) && normal_below(-1) <= eer.high;
        width += (eer.high - eer.low) / 50;
        report_clear(&report);
    }
    assert_in_range(covered, 43, 50);
    assert_true(width < 0.16);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(extremes_and_ties),
        cmocka_unit_test(normal_scores_give_the_textbook_rates),
        cmocka_unit_test(a_weight_is_a_repeat),
        scratch_test(ids_of_one_person_are_one_speaker),
        scratch_test(intervals_cover_the_true_rate),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
