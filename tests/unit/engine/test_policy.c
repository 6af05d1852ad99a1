/* Calibration and the decision policy, on simulated scores whose true error rates are known. */
#include "tests/unit/unit.h"

#include "common/base/memory.h"
#include "common/base/rng.h"
#include "models/decision/decide.h"
#include "models/train/trials/calibrate.h"
#include "models/train/trials/familiarity_fit.h"

/* Scores drift as speech comes in. True callers' rise with it; in condition 1 impostors' are higher
 * and rise too. */
static Outcome simulate_call(Rng *rng, Label label, size_t condition, double seconds)
{
    Outcome outcome = {0};
    const double voice = rng_normal(rng);
    for (size_t look = 0; look <= LOOKS; look++) {
        const double at = look < LOOKS ? policy_look_seconds(look) : seconds;
        if (look < LOOKS && at >= seconds)
            continue;
        const double mean = label == LABEL_TARGET ? 5 - 6 / at : (double)condition * (1 - 2 / at);
        outcome.looks[outcome.look_count].speech_seconds = (float)at;
        outcome.looks[outcome.look_count++].score =
            (float)(mean + 0.6 * voice + 0.8 * rng_normal(rng));
    }
    return outcome;
}

static Calibration calibrate(size_t impostors, size_t targets, size_t voiceprints)
{
    Error error;
    Observations observations = {0};
    Rng rng = rng_new(1, impostors);
    for (size_t i = 0; i < 2 * (impostors + targets); i++) {
        const Label label = i < 2 * targets ? LABEL_TARGET : LABEL_NONTARGET;
        const Outcome outcome = simulate_call(&rng, label, i % 2, rng_uniform(&rng, 5, 35));
        observations.voiceprints[i % 2][SEX_MALE] = voiceprints;
        require(observations_add_trial(&observations, i % 2, SEX_MALE, label, &outcome, &error));
    }
    Writer bytes = {0};
    ModelFile file = {0};
    Calibration calibration;
    require(calibrate_model(file, &observations, &bytes, &error) &&
            model_file_split(writer_span(&bytes), &file, &error));
    Reader reader = {.rest = file.sections[SECTION_CALIBRATION]};
    calibration_read(&calibration, &reader);
    require(reader_finish(&reader, &error));
    free(bytes.bytes);
    observations_destroy(&observations);
    return calibration;
}

static Verdict judge(const Calibration *calibration, Stage stage, double score, double rate)
{
    return decide(&(Evidence){stage, .score = {0, score}},
                  (Policy){QUESTION_VERIFY, calibration, rate});
}

static double share_decided(const Calibration *calibration, Label label, double seconds,
                            double rate, Decision decision)
{
    enum {
        CALLS = 20000
    };
    Rng rng = rng_new(2, 0);
    size_t count = 0;
    for (size_t i = 0; i < CALLS; i++) {
        const Outcome call = simulate_call(&rng, label, 1, seconds);
        Verdict verdict = {0};
        for (size_t look = 0; !verdict.settled; look++) {
            const Stage stage = {call.looks[look].speech_seconds, look,
                                 .ended = look + 1 == call.look_count};
            verdict = judge(calibration, stage, call.looks[look].score, rate);
        }
        count += verdict.decision == decision;
    }
    return (double)count / CALLS;
}

static void rates_hold_on_the_worse_lines_at_any_length(void **state)
{
    (void)state;
    const Calibration calibration = calibrate(8000, 400, 60);
    const double lengths[] = {3.1, 10, 600};
    for (size_t i = 0; i < COUNT_OF(lengths); i++) {
        const double false_accepts =
            share_decided(&calibration, LABEL_NONTARGET, lengths[i], 0.005, DECISION_ACCEPT);
        assert_true(false_accepts <= 0.005 && false_accepts > 0.001);
        assert_true(share_decided(&calibration, LABEL_TARGET, lengths[i], 0.005, DECISION_REJECT) <=
                    0.02);
    }
    assert_true(share_decided(&calibration, LABEL_NONTARGET, 600, 0.001, DECISION_ACCEPT) <= 0.001);
    assert_true(share_decided(&calibration, LABEL_TARGET, 10, 0.005, DECISION_ACCEPT) > 0.7);
}

static void a_network_spends_more_at_its_first_look_and_rejects_only_later(void **state)
{
    (void)state;
    const Calibration calibration = calibrate(8000, 400, 60);
    Stage stage = {VERIFY_SPEECH_SECONDS, .by_network = true};
    assert_true(policy_share(stage) > policy_share((Stage){0}));
    assert_false(judge(&calibration, stage, -50, 0.005).settled);
    double spent = 0;
    for (; stage.earlier_looks < 2 * (size_t)LOOKS; stage.earlier_looks++)
        spent += policy_share(stage);
    assert_int_equal(judge(&calibration, stage, -50, 0.005).decision, DECISION_REJECT);
    stage.ended = true;
    assert_near(spent + policy_share(stage), 1, 1e-12);
    stage.earlier_looks = 0;
    assert_int_equal(judge(&calibration, stage, -50, 0.005).decision, DECISION_REJECT);
}

static void few_trials_give_a_wide_margin(void **state)
{
    (void)state;
    const Calibration calibration = calibrate(10, 3, 3);
    assert_true(share_decided(&calibration, LABEL_NONTARGET, 10, 0.005, DECISION_ACCEPT) <= 0.005);
    assert_near(calibration_strictest_rate(&calibration), DEFAULT_FALSE_ACCEPT_RATE, 0);
}

static void the_likelihood_ratio_counts_the_speech(void **state)
{
    (void)state;
    const Calibration calibration = calibrate(3000, 3000, 60);
    /* At 3 s the means are 3 and 1/6, with a deviation near 1. */
    assert_near(calibration_llr(&calibration, 1.6, 3), 0, 0.5);
    assert_near(calibration_llr(&calibration, 3, 3), 3.9, 1);
    assert_true(calibration_llr(&calibration, 1.6, 24) < -2);
}

static void nothing_is_decided_without_a_calibration_or_on_nan(void **state)
{
    (void)state;
    const Stage end = {10, 2, .ended = true};
    const Calibration calibration = calibrate(10, 3, 3);
    assert_int_equal(judge(&(Calibration){0}, end, 1e9, 0.005).decision, DECISION_INCONCLUSIVE);
    assert_int_equal(judge(&calibration, end, NAN, 0.005).decision, DECISION_INCONCLUSIVE);
}

/* Familiar profiles vary along one pattern, and foreign ones along another too. */
static Profile simulate_profile(Rng *rng, double foreign, uint8_t bytes[200])
{
    const double voice = 10 * rng_normal(rng);
    for (size_t i = 0; i < 200; i++)
        bytes[i] = (uint8_t)(100 + voice * sin((double)i) + foreign * cos(0.1 * (double)i) +
                             2 * rng_normal(rng));
    return (Profile){{bytes, 200}, 400, (float)(0.05 * rng_normal(rng))};
}

static void a_foreign_enrollment_needs_a_higher_score(void **state)
{
    (void)state;
    Error error;
    Observations observations = {0};
    static Calibration calibration;
    uint8_t bytes[200];
    Rng rng = rng_new(3, 0);
    for (int i = 0; i < 80; i++) {
        const Enrollment enrollment = {.profile = simulate_profile(&rng, 0, bytes)};
        require(observations_add_enrollment(&observations, 0, SEX_MALE, &enrollment, &error));
    }
    calibration = calibrate(10, 3, 3);
    require(familiarity_fit(&observations, &calibration.familiarity, &error));
    observations_destroy(&observations);
    for (int i = 0; i < 20; i++)
        assert_near(familiarity_margin(&calibration.familiarity, simulate_profile(&rng, 0, bytes)),
                    0, 0.2);
    Profile steady = simulate_profile(&rng, 0, bytes);
    steady.steadiness = 1.5F;
    assert_true(familiarity_margin(&calibration.familiarity, steady) > 3);
    Profile brief = simulate_profile(&rng, 0, bytes);
    for (size_t i = 0; i < 200; i++)
        bytes[i] += i % 2 ? 3 : -3;
    assert_true(familiarity_margin(&calibration.familiarity, brief) > 3);
    brief.noise += 200 * 3 * 3;
    assert_near(familiarity_margin(&calibration.familiarity, brief), 0, 0.2);
    const double margin =
        familiarity_margin(&calibration.familiarity, simulate_profile(&rng, 8, bytes));
    assert_true(margin > 3);
}

static void normal_deviates_invert_the_tail(void **state)
{
    (void)state;
    for (int deviate = -4; deviate <= 7; deviate++)
        assert_near(normal_deviate(erfc(deviate / M_SQRT2) / 2), deviate, 1e-6);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(rates_hold_on_the_worse_lines_at_any_length),
        cmocka_unit_test(a_network_spends_more_at_its_first_look_and_rejects_only_later),
        cmocka_unit_test(few_trials_give_a_wide_margin),
        cmocka_unit_test(the_likelihood_ratio_counts_the_speech),
        cmocka_unit_test(nothing_is_decided_without_a_calibration_or_on_nan),
        cmocka_unit_test(a_foreign_enrollment_needs_a_higher_score),
        cmocka_unit_test(normal_deviates_invert_the_tail),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
