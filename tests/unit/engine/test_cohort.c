/* The customer cohort, on simulated voices whose scores are inner products. */
#include "tests/unit/unit.h"

#include "common/base/memory.h"
#include "common/base/rng.h"
#include "models/decision/cohort.h"

enum {
    TRAITS = 100,
    CALLS = 4000
};
static const double RATE = 0.005;

/* Strangers score about 0, with a deviation of 1.3, and a speaker's own recordings about 9. */
typedef struct {
    double traits[TRAITS];
    double sound; /* how much it holds of the one that all share */
} Voice;

typedef struct {
    Rng rng;
    double loudness; /* of the shared sound */
    Voice voices[COHORT_MAX], voiceprints[COHORT_MAX];
    CohortMatrix matrix;
} Bank;

static Voice record(Bank *bank, const Voice *voice, double noise)
{
    Voice recording = {.sound = bank->loudness * rng_uniform(&bank->rng, 0.5, 1.5)};
    for (size_t t = 0; t < TRAITS; t++)
        recording.traits[t] = voice->traits[t] + noise * rng_normal(&bank->rng);
    return recording;
}

static Voice stranger(Bank *bank)
{
    return record(bank, &(Voice){0}, 0.3);
}

static float score(const Voice *a, const Voice *b)
{
    double sum = a->sound * b->sound;
    for (size_t t = 0; t < TRAITS; t++)
        sum += a->traits[t] * b->traits[t];
    return (float)sum;
}

static void score_all(const Bank *bank, const Voice *voice, float *scores)
{
    for (size_t i = 0; i < bank->matrix.count; i++)
        scores[i] = score(voice, &bank->voiceprints[i]);
}

static void prepare(Bank *bank, size_t count)
{
    bank->matrix.unit = 1.3;
    bank->matrix.tail = (CohortTail){1.44, 1.2};
    bank->matrix.count = count;
    for (size_t i = 0; i < count; i++)
        score_all(bank, &bank->voiceprints[i], bank->matrix.likeness[i]);
    cohort_prepare(&bank->matrix);
}

/* The first `ids` customers are one person. */
static Bank *open_bank(size_t count, double loudness, size_t ids)
{
    static Bank bank;
    bank = (Bank){.rng = rng_new(1, count), .loudness = loudness};
    for (size_t i = 0; i < COHORT_MAX; i++) {
        bank.voices[i] = i > 0 && i < ids ? bank.voices[0] : stranger(&bank);
        bank.voiceprints[i] = record(&bank, &bank.voices[i], 0.3);
    }
    prepare(&bank, count);
    return &bank;
}

static CohortFit fit_of(const Bank *bank, const Voice *call, size_t claimed)
{
    float scores[COHORT_MAX], likeness[COHORT_MAX];
    score_all(bank, call, scores);
    score_all(bank, &bank->voiceprints[claimed], likeness);
    return cohort_fit(&bank->matrix, scores, likeness);
}

/* Calls claim the first `claims` customers in turn; those past the cohort's count are not in it. */
static double share_accepted(Bank *bank, bool genuine, size_t claims)
{
    size_t accepted = 0;
    for (size_t i = 0; i < CALLS; i++) {
        const Voice caller = genuine ? bank->voices[i % claims] : stranger(bank);
        const Voice call = record(bank, &caller, 0.2);
        accepted += score(&call, &bank->voiceprints[i % claims]) >=
                    cohort_impostor_score(fit_of(bank, &call, i % claims), RATE);
    }
    return (double)accepted / CALLS;
}

static void the_rate_holds_whatever_the_sound(void **state)
{
    (void)state;
    for (int loudness = 0; loudness <= 2; loudness += 2) {
        Bank *bank = open_bank(64, loudness, 1);
        assert_true(share_accepted(bank, false, COHORT_MAX) <= RATE);
        assert_true(share_accepted(bank, true, COHORT_MAX) > (loudness ? 0.5 : 0.9));
    }
    assert_true(share_accepted(open_bank(COHORT_FULL_FROM, 2, 1), false, COHORT_MAX) <= RATE);
}

static void a_customer_under_other_ids_is_still_accepted(void **state)
{
    (void)state;
    assert_true(share_accepted(open_bank(64, 0, 4), true, 4) > 0.9);
}

static void the_claimed_voiceprint_does_not_predict_itself(void **state)
{
    (void)state;
    Bank *bank = open_bank(64, 2, 1);
    const Voice call = record(bank, &bank->voices[63], 0.2);
    const CohortFit member = fit_of(bank, &call, 63);
    prepare(bank, 63);
    const CohortFit outsider = fit_of(bank, &call, 63);
    assert_int_equal(member.others, outsider.others);
    assert_near(member.prediction, outsider.prediction, 0.1);
    assert_near(member.spread, outsider.spread, 0.1);
}

static void copies_of_a_voiceprint_count_once(void **state)
{
    (void)state;
    Bank *bank = open_bank(0, 0, 1);
    for (size_t i = 3; i < COHORT_MAX; i++)
        bank->voiceprints[i] = bank->voiceprints[i % 3];
    prepare(bank, COHORT_MAX);
    assert_int_equal(fit_of(bank, &bank->voices[0], 99).others, 2);
}

static void scores_that_are_no_inner_products_give_a_threshold(void **state)
{
    (void)state;
    Bank *bank = open_bank(COHORT_MAX, 0, 1);
    for (size_t i = 0; i < COHORT_MAX; i++)
        for (size_t j = 0; j < COHORT_MAX; j++)
            bank->matrix.likeness[i][j] = i == j ? 10 : i % 2 == j % 2 ? -6 : 6;
    cohort_prepare(&bank->matrix);
    float scores[COHORT_MAX];
    score_all(bank, &bank->voices[0], scores);
    const double threshold =
        cohort_impostor_score(cohort_fit(&bank->matrix, scores, bank->matrix.likeness[0]), RATE);
    assert_true(threshold > 2 && threshold < 10);
}

static double distrust(size_t count, double loudness, size_t ids)
{
    static Calibration calibration = {.impostor_trials = 1};
    for (size_t row = 0; row < TAIL_DURATIONS; row++)
        for (size_t column = 0; column < TAIL_RATES; column++)
            calibration.impostors.scores[row][column] =
                (float)(1 + 1.8 * tail_column_deviate(column));
    Bank *bank = open_bank(count, loudness, ids);
    const Voice call = record(bank, &bank->voices[0], 0.2);
    const CohortFit fit = fit_of(bank, &call, 0);
    return few_customers_margin(fit.others + 1, fit.nearest, &calibration);
}

static void few_customers_are_distrusted_only_if_they_sound_alike(void **state)
{
    (void)state;
    assert_near(distrust(5, 0, 1), 0, 0);
    assert_near(distrust(5, 0, 2), 0, 0);
    assert_near(distrust(2, 0, 2), 0, 0);
    assert_near(distrust(COHORT_FULL_FROM - 1, 0, 1), 0, 0);
    assert_true(distrust(5, 2.5, 1) > 3);
    assert_true(distrust(COHORT_FULL_FROM - 1, 2.5, 1) > 3);
    assert_near(distrust(COHORT_FULL_FROM, 2.5, 1), 0, 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_rate_holds_whatever_the_sound),
        cmocka_unit_test(a_customer_under_other_ids_is_still_accepted),
        cmocka_unit_test(the_claimed_voiceprint_does_not_predict_itself),
        cmocka_unit_test(copies_of_a_voiceprint_count_once),
        cmocka_unit_test(scores_that_are_no_inner_products_give_a_threshold),
        cmocka_unit_test(few_customers_are_distrusted_only_if_they_sound_alike),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
