#include "common/base/memory.h"
#include "server/streams/admission.h"
#include "tests/unit/unit.h"

static const Config CONFIG = {.threads = 1, .limits = {.lag_ms = 50, .calls = 5000}};

typedef struct {
    Admission admission;
    int64_t now_ms;
} Machine;

/* Offers calls for a while to a machine whose steps are late past its capacity, and returns how
 * many it then carries. */
static int64_t offer(Machine *machine, const Config *config, int64_t offered, int64_t capacity,
                     int64_t for_ms)
{
    int64_t calls = 0;
    for (const int64_t end_ms = machine->now_ms + for_ms; machine->now_ms < end_ms;) {
        calls = machine->admission.ceiling ? MIN(offered, machine->admission.ceiling) : offered;
        machine->now_ms += 10;
        admission_note_step(&machine->admission, config,
                            machine->now_ms - (calls > capacity ? 50 : 49), machine->now_ms, calls);
    }
    return calls;
}

static void overload_settles_near_the_capacity_and_then_lifts(void **state)
{
    (void)state;
    Machine machine = {0};
    offer(&machine, &CONFIG, 2000, 1000, 8000);
    for (int i = 0; i < 100; i++)
        assert_in_range(offer(&machine, &CONFIG, 2000, 1000, 300), 900, 1020);
    offer(&machine, &CONFIG, 400, 4000, 1000);
    assert_int_equal(offer(&machine, &CONFIG, 4000, 4000, 10), 4000);
}

static void a_burst_refuses_nobody(void **state)
{
    (void)state;
    for (int64_t before_ms = 1000; before_ms < 1500; before_ms += 10) {
        Machine machine = {0};
        offer(&machine, &CONFIG, 1000, 1000, before_ms);
        offer(&machine, &CONFIG, 1000, 0, 200);
        assert_int_equal(offer(&machine, &CONFIG, 1000, 1000, 1000), 1000);
    }
}

static void a_few_calls_are_always_let_in(void **state)
{
    (void)state;
    assert_int_equal(offer(&(Machine){0}, &CONFIG, 1000, 0, 60000), 250);
    assert_int_equal(offer(&(Machine){0}, &CONFIG, 10, 0, 60000), 10);
}

static void a_network_may_hold_far_fewer_calls_and_recover(void **state)
{
    (void)state;
    Machine machine = {.admission.has_network = true};
    assert_in_range(offer(&machine, &CONFIG, 200, 40, 60000), 34, 42);
    assert_int_equal(offer(&machine, &CONFIG, 200, 0, 60000), 10);
    assert_int_equal(offer(&machine, &CONFIG, 50, 1000, 30000), 50);
}

static void long_calls_that_stay_do_not_push_the_ceiling_far_down(void **state)
{
    (void)state;
    Admission admission = {.has_network = true};
    for (int64_t now_ms = 10; now_ms < 30000; now_ms += 10)
        admission_note_step(&admission, &CONFIG, now_ms - 50, now_ms, 500);
    assert_in_range(admission.ceiling, 450, 499);
}

static void no_lag_limit_refuses_nobody(void **state)
{
    (void)state;
    Config config = CONFIG;
    config.limits.lag_ms = 0;
    assert_int_equal(offer(&(Machine){0}, &config, 1000, 0, 60000), 1000);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(overload_settles_near_the_capacity_and_then_lifts),
        cmocka_unit_test(a_burst_refuses_nobody),
        cmocka_unit_test(a_few_calls_are_always_let_in),
        cmocka_unit_test(a_network_may_hold_far_fewer_calls_and_recover),
        cmocka_unit_test(long_calls_that_stay_do_not_push_the_ceiling_far_down),
        cmocka_unit_test(no_lag_limit_refuses_nobody),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
