#include <string.h>

#include "common/base/memory.h"
#include "models/train/selection/colony.h"
#include "models/train/selection/genetic.h"
#include "models/train/selection/judge.h"
#include "tests/unit/engine/mixture.h"
#include "tests/unit/unit.h"

enum {
    GAUSSIANS = 32,
    FEATURES = 11,
    PLANTED = 3,
    SPEAKERS = 7,
    TAKES = SPEAKERS * PANEL_TAKES,
    RELEVANCE = 16
};

typedef struct {
    Gmm *ubm;
    Panel panel;
} Fixture;

/* A speaker shifts the planted features, and each take's line shifts all of them. */
static Take random_take(Rng *rng, const Gmm *ubm, const double *voice)
{
    FrameSet frames = random_frames(rng, ubm, TAKE_FRAMES);
    Take take = {calloc((size_t)FEATURES * TAKE_FRAMES, sizeof(float))};
    for (size_t d = 0; d < FEATURES; d++) {
        const double shift = d < PLANTED ? voice[d] + 0.1 * rng_normal(rng) : 0.5 * rng_normal(rng);
        for (size_t f = 0; f < TAKE_FRAMES; f++)
            take.values[d * TAKE_FRAMES + f] = frames.rows[f * frames.stride + d] + shift;
    }
    free(frames.rows);
    return take;
}

static int set_up(void **state)
{
    Fixture *fixture = *state = calloc(1, sizeof *fixture);
    Rng rng = rng_new(1, 0);
    fixture->ubm = random_mixture(&rng, GAUSSIANS, FEATURES);
    fixture->panel = (Panel){calloc(SPEAKERS, sizeof(Panelist)), SPEAKERS, FEATURES};
    for (size_t s = 0; s < SPEAKERS; s++) {
        const double voice[PLANTED] = {s & 1 ? 0.4 : -0.4, s & 2 ? 0.4 : -0.4, s & 4 ? 0.4 : -0.4};
        fixture->panel.members[s].sex = s == 0 ? SEX_FEMALE : s == 3 ? SEX_MALE : SEX_UNKNOWN;
        for (size_t i = 0; i < (size_t)PANEL_SIDES * PANEL_TAKES; i++)
            fixture->panel.members[s].takes[i % 2][i / 2] = random_take(&rng, fixture->ubm, voice);
    }
    return 0;
}

static int tear_down(void **state)
{
    Fixture *fixture = *state;
    panel_clear(&fixture->panel);
    free(fixture->ubm);
    free(fixture);
    return 0;
}

typedef struct {
    double counts[GAUSSIANS];
    double offsets[GAUSSIANS][FEATURES]; /* summed from the means; 0 outside the subset */
} PlainStatistics;

static PlainStatistics plain_statistics(const Gmm *ubm, const Subset *subset, const Take *take)
{
    PlainStatistics statistics = {0};
    for (size_t f = 0; f < TAKE_FRAMES; f++) {
        double densities[GAUSSIANS];
        double offsets[GAUSSIANS][FEATURES] = {0};
        double total = 0;
        for (size_t g = 0; g < GAUSSIANS; g++) {
            densities[g] = ubm->weights[g];
            for (size_t d = 0; d < FEATURES; d++) {
                const double variance = ubm->variances[g * FEATURES + d];
                if (!subset->has[d])
                    continue;
                offsets[g][d] = take->values[d * TAKE_FRAMES + f] - ubm->means[g * FEATURES + d];
                densities[g] *= exp(-offsets[g][d] * offsets[g][d] / variance / 2) / sqrt(variance);
            }
            total += densities[g];
        }
        for (size_t g = 0; g < GAUSSIANS; g++) {
            statistics.counts[g] += densities[g] / total;
            for (size_t d = 0; d < FEATURES; d++)
                statistics.offsets[g][d] += densities[g] / total * offsets[g][d];
        }
    }
    return statistics;
}

static double plain_score(const Gmm *ubm, const PlainStatistics *model, const PlainStatistics *test)
{
    double score = 0;
    for (size_t g = 0; g < GAUSSIANS; g++) {
        for (size_t d = 0; d < FEATURES; d++) {
            const double shift = model->offsets[g][d] / (model->counts[g] + RELEVANCE);
            score += shift * (test->offsets[g][d] - test->counts[g] * shift / 2) /
                     ubm->variances[g * FEATURES + d];
        }
    }
    return score;
}

static Metrics plain_metrics(const Fixture *fixture, const Subset *subset)
{
    const Panelist *members = fixture->panel.members;
    PlainStatistics tests[TAKES];
    for (size_t t = 0; t < TAKES; t++)
        tests[t] = plain_statistics(fixture->ubm, subset,
                                    &members[t / PANEL_TAKES].takes[1][t % PANEL_TAKES]);
    ScoredTrial trials[TAKES * TAKES];
    size_t count = 0;
    for (size_t m = 0; m < TAKES; m++) {
        const Take *take = &members[m / PANEL_TAKES].takes[0][m % PANEL_TAKES];
        const PlainStatistics model = plain_statistics(fixture->ubm, subset, take);
        for (size_t t = 0; t < TAKES; t++)
            if ((members[m / PANEL_TAKES].sex | members[t / PANEL_TAKES].sex) !=
                (SEX_FEMALE | SEX_MALE))
                trials[count++] = (ScoredTrial){plain_score(fixture->ubm, &model, &tests[t]),
                                                m / PANEL_TAKES == t / PANEL_TAKES, 0};
    }
    metrics_sort(trials, count);
    return metrics_measure(trials, count, NULL);
}

static Subset subset_of_bits(unsigned bits)
{
    Subset subset = {0};
    for (size_t d = 0; d < FEATURES; d++)
        subset_set(&subset, d, bits >> d & 1);
    return subset;
}

static void every_kernel_set_matches_plain_arithmetic(void **state)
{
    const Fixture *fixture = *state;
    const unsigned subsets[] = {0x7ff, 0x001, 0x2ab, 0x0fe};
    for (size_t i = 0; i < COUNT_OF(subsets); i++) {
        const Subset subset = subset_of_bits(subsets[i]);
        const Metrics plain = plain_metrics(fixture, &subset);
        for (Isa isa = ISA_BASELINE; isa <= isa_best(); isa++) {
            Judge *judge = judge_new(fixture->ubm, fixture->panel, RELEVANCE, isa, 1, &(Error){""});
            require(judge);
            const Metrics metrics = judge_measure(judge, &subset, 0);
            assert_near(metrics.eer, plain.eer, 0.003);
            assert_near(metrics.min_dcf, plain.min_dcf, 0.003);
            judge_free(judge);
        }
    }
}

static void a_result_does_not_depend_on_the_subsets_before(void **state)
{
    const Fixture *fixture = *state;
    Judge *judge = judge_new(fixture->ubm, fixture->panel, RELEVANCE, isa_best(), 2, &(Error){""});
    require(judge);
    Rng rng = rng_new(2, 0);
    for (int round = 0; round < 50; round++) {
        const Subset detour = subset_of_bits(1 + rng_below(&rng, 0x7ff));
        const Subset subset = subset_of_bits(1 + rng_below(&rng, 0x7ff));
        judge_measure(judge, &detour, 1);
        assert_near(judge_error_rate(judge, &subset, 1), judge_error_rate(judge, &subset, 0), 0);
    }
    judge_free(judge);
}

static void both_searches_tell_the_voice_from_the_line(void **state)
{
    const Fixture *fixture = *state;
    const SubsetSearch searches[] = {colony_search, genetic_search};
    Judge *judge = judge_new(fixture->ubm, fixture->panel, RELEVANCE, isa_best(), 2, &(Error){""});
    require(judge);
    for (size_t i = 0; i < COUNT_OF(searches); i++) {
        Candidate best;
        require(searches[i](&(SubsetProblem){FEATURES, judge_error_rate, judge},
                            (SubsetSettings){30, 8, 1, 2}, &best, &(Error){""}));
        assert_true(best.subset.has[0] && best.subset.has[1] && best.subset.has[2]);
        assert_in_range(best.subset.size, PLANTED, PLANTED + 1);
    }
    judge_free(judge);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_kernel_set_matches_plain_arithmetic),
        cmocka_unit_test(a_result_does_not_depend_on_the_subsets_before),
        cmocka_unit_test(both_searches_tell_the_voice_from_the_line),
    };
    return cmocka_run_group_tests(tests, set_up, tear_down);
}
