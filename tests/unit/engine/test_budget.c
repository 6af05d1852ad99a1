#include "common/base/memory.h"
#include "common/base/rng.h"
#include "models/decision/budget.h"
#include "tests/unit/unit.h"

static void a_claim_from_the_start_spends_as_a_verification(void **state)
{
    (void)state;
    for (size_t last = 0; last < 8; last++) {
        Budget budget = {0};
        for (size_t look = 0; look <= last; look++) {
            const Stage stage = {policy_look_seconds(look) + 0.1, look, .ended = look == last};
            const double earlier = look ? policy_look_seconds(look - 1) + 0.1 : 0;
            assert_float_equal(budget_spend(&budget, 0.005, earlier, stage, 0, 1),
                               policy_share(stage), 1e-6);
        }
    }
}

static void ids_tested_together_get_equal_parts(void **state)
{
    (void)state;
    Budget budget = {0};
    for (size_t place = 0; place < 3; place++)
        assert_float_equal(budget_spend(&budget, 0.005, 0, (Stage){.speech_seconds = 13}, place, 3),
                           0.1, 1e-6);
}

static void no_order_of_questions_overspends_any_rate(void **state)
{
    (void)state;
    static const double RATES[] = {0.0001, 0.001, 0.002, 0.005};
    for (uint64_t seed = 0; seed < 500; seed++) {
        Rng rng = rng_new(seed, 0);
        Budget budget = {0};
        double spent[COUNT_OF(RATES)] = {0};
        for (size_t left = 1 + rng_below(&rng, 40); left-- > 0;) {
            const size_t asked = rng_below(&rng, COUNT_OF(RATES)), count = 1 + rng_below(&rng, 8);
            const Stage stage = {3 + rng_below(&rng, 200), .ended = left == 0};
            const double earlier = rng_below(&rng, stage.speech_seconds);
            for (size_t place = 0; place < count; place++) {
                const double share =
                    budget_spend(&budget, RATES[asked], earlier, stage, place, count);
                assert_true(share > 0 && share <= 1);
                for (size_t level = asked; level < COUNT_OF(RATES); level++)
                    spent[level] += share * RATES[asked];
            }
        }
        for (size_t level = 0; level < COUNT_OF(RATES); level++)
            assert_true(spent[level] <= RATES[level] * (1 + 1e-6));
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_claim_from_the_start_spends_as_a_verification),
        cmocka_unit_test(ids_tested_together_get_equal_parts),
        cmocka_unit_test(no_order_of_questions_overspends_any_rate),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
