#include "common/base/memory.h"
#include "common/base/rng.h"
#include "server/calls/audio_buffer.h"
#include "tests/unit/unit.h"

enum {
    HELD = 30 * AUDIO_RATE_HZ,
    TOTAL = 100 * AUDIO_RATE_HZ
};

static size_t offer(AudioBuffer *buffer, const int16_t *samples, size_t from_byte, size_t size)
{
    const Span chunk = {(const uint8_t *)samples + from_byte, size};
    return size - audio_buffer_write_some(buffer, chunk, 2 * AUDIO_RATE_HZ).size;
}

/* Whatever the chunks and the reader's pace, it gets all of a call that is claimed within 30 s. */
static void nothing_is_lost_after_a_claim(void **state)
{
    (void)state;
    int16_t *samples = malloc(TOTAL * sizeof *samples);
    require(samples);
    for (uint64_t seed = 0; seed < 20; seed++) {
        Rng rng = rng_new(seed, 0);
        for (size_t i = 0; i < TOTAL; i++)
            samples[i] = (int16_t)rng_next(&rng);
        AudioBuffer *buffer = audio_buffer_new(&(Error){0});
        require(buffer &&
                audio_buffer_set_legs(buffer, ENCODING_S16LE, AUDIO_RATE_HZ, false, &(Error){0}));
        const size_t claim = seed < 2 ? seed * HELD : rng_below(&rng, HELD);
        size_t written = 0;
        while (written < 2 * claim) {
            const size_t size = 1 + rng_below(&rng, 2 * claim - written);
            assert_int_equal(offer(buffer, samples, written, size), size);
            written += size;
        }
        audio_buffer_keep_all(buffer);
        for (size_t read = 0, count; read < TOTAL; read += count) {
            const size_t size = rng_below(&rng, 99999);
            written +=
                offer(buffer, samples, written, MIN(size, TOTAL * sizeof *samples - written));
            static int16_t oldest[HELD];
            count = audio_buffer_status(buffer).count / (rng_below(&rng, 2) ? 1 : 3);
            audio_buffer_peek(buffer, 0, oldest, NULL, count);
            assert_memory_equal(oldest, samples + read, count * sizeof *samples);
            audio_buffer_drop(buffer, count);
        }
        audio_buffer_end(buffer);
        const AudioStatus status = audio_buffer_status(buffer);
        assert_true(status.first == TOTAL && status.count == 0);
        audio_buffer_free(buffer);
    }
    free(samples);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(nothing_is_lost_after_a_claim)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
