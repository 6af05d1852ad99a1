#include "common/base/memory.h"
#include "common/base/rng.h"
#include "server/calls/intake.h"
#include "tests/unit/unit.h"

enum {
    HELD = 30 * AUDIO_RATE_HZ,
    TOTAL = 100 * AUDIO_RATE_HZ
};

static size_t offer(Intake *intake, const int16_t *samples, size_t from_byte, size_t size)
{
    Span chunk = {(const uint8_t *)samples + from_byte, size};
    intake_write(intake, &chunk);
    return size - chunk.size;
}

/* Whatever the chunks and the reader's pace, it gets the 30 s before the claim and all after. */
static void nothing_is_lost_after_a_claim(void **state)
{
    (void)state;
    int16_t *samples = malloc(TOTAL * sizeof *samples);
    require(samples);
    for (uint64_t seed = 0; seed < 20; seed++) {
        Rng rng = rng_new(seed, 0);
        for (size_t i = 0; i < TOTAL; i++)
            samples[i] = (int16_t)rng_next(&rng);
        Intake intake = {0};
        require(intake_start(&intake, ENCODING_S16LE, AUDIO_RATE_HZ, &(Error){0}));
        const size_t claim = seed ? rng_below(&rng, TOTAL) : 0;
        size_t written = 0;
        while (written < 2 * claim) {
            const size_t size = 1 + rng_below(&rng, 2 * claim - written);
            assert_int_equal(offer(&intake, samples, written, size), size);
            written += size;
        }
        intake_keep_all(&intake);
        for (size_t read = claim - MIN(claim, HELD), count; read < TOTAL; read += count) {
            const size_t size = rng_below(&rng, 99999);
            written +=
                offer(&intake, samples, written, MIN(size, TOTAL * sizeof *samples - written));
            const int16_t *oldest = intake_peek(&intake, &count);
            count = rng_below(&rng, 2) ? count : count / 3;
            assert_memory_equal(oldest, samples + read, count * sizeof *samples);
            intake_drop(&intake, count);
        }
        assert_true(intake_flush(&intake) && intake.count == 0 && intake.capacity < HELD);
        intake_clear(&intake);
    }
    free(samples);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(nothing_is_lost_after_a_claim)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
