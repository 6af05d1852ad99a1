#include "tests/unit/unit.h"

#include <string.h>

#include "common/audio/decoder.h"
#include "common/base/memory.h"
#include "common/base/rng.h"

enum {
    MOST_SAMPLES = 96000
};

static const uint32_t RATES_HZ[] = {8000, 8001, 11025, 12000, 16000, 44100, 48000, 96000, 192000};

static size_t decode(Encoding encoding, uint32_t rate_hz, const void *input, size_t size,
                     size_t chunk, size_t capacity, int16_t *samples)
{
    Error error;
    Decoder *decoder = decoder_new(encoding, rate_hz, &error);
    require(decoder);
    size_t total = 0, count;
    for (size_t done = 0; done < size; done += chunk) {
        const uint8_t *bytes = (const uint8_t *)input + done;
        size_t left = MIN(chunk, size - done);
        while ((count = decoder_read(decoder, &bytes, &left, samples + total, capacity)))
            total += count;
        assert_int_equal(left, 0);
    }
    while ((count = decoder_flush(decoder, samples + total, capacity)))
        total += count;
    decoder_free(decoder);
    return total;
}

static void chunking_changes_nothing(void **state)
{
    (void)state;
    static uint8_t input[36001];
    static int16_t whole[MOST_SAMPLES], pieces[MOST_SAMPLES];
    Rng rng = rng_new(1, 0);
    for (size_t i = 0; i < sizeof input; i++)
        input[i] = (uint8_t)rng_next(&rng);
    const size_t cuts[][2] = {{1, 1}, {1, 500}, {3, 2}, {321, 160}, {sizeof input, 1}};
    for (Encoding encoding = ENCODING_S16LE; encoding <= ENCODING_ALAW; encoding++)
        for (size_t r = 0; r < COUNT_OF(RATES_HZ); r++) {
            const size_t count = decode(encoding, RATES_HZ[r], input, sizeof input, sizeof input,
                                        MOST_SAMPLES / 2, whole);
            const size_t samples_in = sizeof input / (encoding == ENCODING_S16LE ? 2 : 1);
            assert_near((double)count, (double)samples_in * AUDIO_RATE_HZ / RATES_HZ[r], 0.5);
            for (size_t c = 0; c < COUNT_OF(cuts); c++) {
                assert_int_equal(decode(encoding, RATES_HZ[r], input, sizeof input, cuts[c][0],
                                        cuts[c][1], pieces),
                                 count);
                assert_memory_equal(whole, pieces, count * sizeof *whole);
            }
        }
}

static double tone_gain_db(uint32_t rate_hz, double tone_hz)
{
    static int16_t input[MOST_SAMPLES], output[MOST_SAMPLES];
    const size_t count = rate_hz / 4;
    for (size_t i = 0; i < count; i++)
        input[i] = (int16_t)lrint(30000 * sin(2 * M_PI * tone_hz * (double)i / rate_hz));
    require(decode(ENCODING_S16LE, rate_hz, input, 2 * count, 640, 4096, output) >= 1999);
    double power = 1e-9;
    for (size_t i = 200; i < 1800; i++)
        power += (double)output[i] * output[i] / 1600;
    return 10 * log10(power / (30000.0 * 30000 / 2));
}

static void the_telephone_band_is_kept_and_aliases_are_not(void **state)
{
    (void)state;
    for (size_t r = 2; r < COUNT_OF(RATES_HZ); r++) {
        assert_near(tone_gain_db(RATES_HZ[r], 300), 0, 0.05);
        assert_near(tone_gain_db(RATES_HZ[r], 3400), 0, 0.1);
        assert_true(tone_gain_db(RATES_HZ[r], 4600) < -70);
    }
}

static void nothing_in_gives_nothing_out(void **state)
{
    (void)state;
    int16_t samples[8];
    assert_int_equal(decode(ENCODING_S16LE, 16000, "x", 1, 1, 8, samples), 0);
    assert_int_equal(decode(ENCODING_ULAW, 8000, "", 0, 1, 8, samples), 0);
}

static void rates_out_of_range_are_named(void **state)
{
    (void)state;
    Error error;
    assert_null(decoder_new(ENCODING_S16LE, 1, &error));
    assert_non_null(strstr(error.message, "1 Hz"));
    assert_null(decoder_new(ENCODING_S16LE, AUDIO_MAX_RATE_HZ + 1, &error));
}

static void two_channels_decode_as_each_does_alone(void **state)
{
    (void)state;
    enum {
        FRAMES = 4000
    };
    static int16_t legs[2][FRAMES], pairs[FRAMES][2], alone[FRAMES + 99], both[FRAMES + 99][2];
    Rng rng = rng_new(2, 0);
    for (size_t i = 0; i < 2 * FRAMES; i++)
        pairs[i / 2][i % 2] = legs[i % 2][i / 2] = (int16_t)(3000 * rng_normal(&rng));
    for (uint32_t rate_hz = 8000; rate_hz <= 24000; rate_hz += 8000) {
        Error error;
        Decoder *decoder = decoder_new_interleaved(ENCODING_S16LE, rate_hz, 2, &error);
        require(decoder);
        size_t total = 0, count;
        for (size_t done = 0; done < sizeof pairs; done += 7) {
            const uint8_t *bytes = (const uint8_t *)pairs + done;
            size_t left = MIN(7, sizeof pairs - done);
            while ((count = decoder_read(decoder, &bytes, &left, both[total], 3)))
                total += count;
        }
        while ((count = decoder_flush(decoder, both[total], 3)))
            total += count;
        decoder_free(decoder);
        for (size_t leg = 0; leg < 2; leg++) {
            assert_int_equal(
                decode(ENCODING_S16LE, rate_hz, legs[leg], sizeof legs[leg], 99, 9, alone), total);
            for (size_t i = 0; i < total; i++)
                assert_near(both[i][leg], alone[i], 1);
        }
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(chunking_changes_nothing),
        cmocka_unit_test(the_telephone_band_is_kept_and_aliases_are_not),
        cmocka_unit_test(two_channels_decode_as_each_does_alone),
        cmocka_unit_test(nothing_in_gives_nothing_out),
        cmocka_unit_test(rates_out_of_range_are_named),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
