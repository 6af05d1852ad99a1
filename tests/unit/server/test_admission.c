#include "server/runtime/clock.h"
#include "server/service/service.h"
#include "tests/unit/unit.h"

static Config config = {.threads = 1, .limits.lag_ms = 60000};
static Service service = {.config = &config};

static bool behind_after(int64_t late_for_ms, int64_t step_ms, int64_t calls)
{
    const int64_t now_ms = clock_steady_ms();
    Shard shard = {.service = &service,
                   .late_since_ms = late_for_ms ? now_ms - late_for_ms : 0,
                   .late_at_ms = now_ms};
    service.metrics.live_calls = calls;
    shard_note_step(&shard, now_ms - step_ms);
    return shard_is_behind(&shard);
}

static void only_a_lasting_lag_under_many_calls_refuses(void **state)
{
    (void)state;
    assert_true(behind_after(1000, 60000, 251));
    assert_false(behind_after(0, 60000, 251));
    assert_false(behind_after(1000, 0, 251));
    assert_false(behind_after(1000, 60000, 250));
    config.limits.lag_ms = 0;
    assert_false(behind_after(1000, 60000, 251));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(only_a_lasting_lag_under_many_calls_refuses)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
