#include "common/base/memory.h"
#include "models/train/selection/colony.h"
#include "models/train/selection/genetic.h"
#include "models/train/selection/selection.h"
#include "tests/unit/unit.h"

enum {
    FEATURES = 50,
    PLANTED = 8
};

static bool is_planted(size_t feature)
{
    return feature % 6 == 5;
}

/* The EER of summing features of unit variance, of which only the planted ones tell targets from
 * impostors. Every other feature adds noise. */
static double planted_error_rate(void *context, const Subset *subset, size_t worker)
{
    (void)context, (void)worker;
    double distance = 0;
    for (size_t feature = 0; feature < FEATURES; feature++)
        distance += subset->has[feature] && is_planted(feature);
    return erfc(distance / sqrt(subset->size) / 2 / M_SQRT2) / 2;
}

static Candidate run(SubsetSearch search, uint64_t seed, size_t threads)
{
    Candidate best;
    require(search(&(SubsetProblem){FEATURES, planted_error_rate, NULL},
                   (SubsetSettings){30, 50, seed, threads}, &best, &(Error){""}));
    return best;
}

static void assert_finds_planted(SubsetSearch search, size_t least_found, size_t most_others)
{
    for (uint64_t seed = 1; seed <= 5; seed++) {
        const Candidate best = run(search, seed, 1);
        size_t found = 0;
        for (size_t feature = 0; feature < FEATURES; feature++)
            found += best.subset.has[feature] && is_planted(feature);
        assert_in_range(found, least_found, PLANTED);
        assert_in_range(best.subset.size - found, 0, most_others);
        assert_near(best.error_rate, planted_error_rate(NULL, &best.subset, 0), 0);
    }
}

static void the_colony_finds_planted_features(void **state)
{
    (void)state;
    assert_finds_planted(colony_search, PLANTED, 0);
}

static void the_genetic_search_finds_planted_features(void **state)
{
    (void)state;
    assert_finds_planted(genetic_search, PLANTED, 4);
}

static void both_repeat_on_any_thread_count(void **state)
{
    (void)state;
    const SubsetSearch searches[] = {colony_search, genetic_search};
    for (size_t i = 0; i < COUNT_OF(searches); i++) {
        Candidate best[3];
        for (size_t j = 0; j < 3; j++) /* stopped early, while the seed still shows */
            require(searches[i](&(SubsetProblem){FEATURES, planted_error_rate, NULL},
                                (SubsetSettings){30, 3, j < 2 ? 1 : 2, 1 + 3 * j}, &best[j],
                                &(Error){""}));
        assert_memory_equal(best[0].subset.has, best[1].subset.has, FEATURES);
        assert_memory_not_equal(best[0].subset.has, best[2].subset.has, FEATURES);
    }
}

static double largest_so_far(void *context, const Subset *subset, size_t worker)
{
    (void)worker;
    size_t *largest = context;
    if (subset->size < FEATURES)
        *largest = MAX(*largest, subset->size);
    return subset->size < 3 ? 0.3 - 0.05 * subset->size : 0.1;
}

static void an_ant_stops_after_ten_steps_without_gain(void **state)
{
    (void)state;
    size_t largest = 0;
    Candidate best;
    require(colony_search(&(SubsetProblem){FEATURES, largest_so_far, &largest},
                          (SubsetSettings){4, 2, 1, 1}, &best, &(Error){""}));
    assert_int_equal(best.subset.size, 3);
    assert_int_equal(largest, 13);
}

static void a_recipe_keeps_its_leading_features_leading(void **state)
{
    (void)state;
    Recipe recipe = {.ubm.dimensions = 3};
    require(feature_list_parse(&recipe.front_end.features, "cep1-2 pitch d.cep1-3", &(Error){""}));
    selection_apply(&(Subset){{true, false, true, false, true, true}, 4}, &recipe);
    char names[FEATURE_TEXT_BYTES];
    feature_list_format(&recipe.front_end.features, names);
    assert_string_equal(names, "cep1 pitch d.cep2-3");
    assert_int_equal(recipe.ubm.dimensions, 2);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_colony_finds_planted_features),
        cmocka_unit_test(the_genetic_search_finds_planted_features),
        cmocka_unit_test(both_repeat_on_any_thread_count),
        cmocka_unit_test(an_ant_stops_after_ten_steps_without_gain),
        cmocka_unit_test(a_recipe_keeps_its_leading_features_leading),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
