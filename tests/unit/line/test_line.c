#include <string.h>

#include "models/train/line/codec.h"
#include "models/train/line/line.h"
#include "tests/unit/unit.h"

#define VOICE "/usr/share/asterisk/sounds/en_US_f_Allison/demo-thanks.wav"
#define SOUNDS "/usr/share/asterisk/sounds/en_US_f_Allison/phonetic"

static Audio read_voice(void)
{
    Audio audio;
    Error error;
    require(audio_read(VOICE, NULL, &audio, &error));
    return audio;
}

static Audio call(const NoiseBank *bank, uint64_t seed)
{
    Audio audio = read_voice();
    Rng rng = rng_new(seed, 0);
    Error error;
    require(line_simulate(bank, &rng, audio.samples, audio.count, &error));
    return audio;
}

static double correlation(Audio a, Audio b)
{
    double ab = 0, aa = 0, bb = 0;
    for (size_t i = 0; i < a.count; i++) {
        ab += a.samples[i] * b.samples[i];
        aa += a.samples[i] * a.samples[i];
        bb += b.samples[i] * b.samples[i];
    }
    return ab / sqrt(aa * bb);
}

static void calls_repeat_from_a_seed_and_keep_the_speech_in_place(void **state)
{
    (void)state;
    Error error;
    Audio voice = read_voice();
    NoiseBank *bank = noise_bank_load(SOUNDS, &error);
    require(bank && noise_bank_add_voice(bank, &voice, &error));
    for (uint64_t seed = 0; seed < 40; seed++) {
        Audio first = call(seed % 2 ? bank : NULL, seed);
        Audio again = call(seed % 2 ? bank : NULL, seed);
        assert_memory_equal(first.samples, again.samples, first.count * sizeof(int16_t));
        assert_in_range(1000 * correlation(voice, first), 200, 998);
        free(first.samples);
        free(again.samples);
    }
    noise_bank_free(bank);
    free(voice.samples);
}

static void silence_of_any_length_stays_quiet(void **state)
{
    (void)state;
    for (size_t count = 0; count < 700; count += 1 + count / 8) {
        int16_t samples[700] = {0};
        Rng rng = rng_new(1, count);
        Error error;
        require(line_simulate(NULL, &rng, samples, count, &error));
        for (size_t i = 0; i < 700; i++)
            assert_true(abs(samples[i]) <= (i < count ? 32 : 0));
    }
}

static void companding_gives_the_levels_of_mu_law(void **state)
{
    (void)state;
    float samples[] = {0, 9, -1000, 40000};
    const float levels[] = {0, 8, -988, 32124};
    codec_compand((Signal){samples, 4});
    assert_memory_equal(samples, levels, sizeof levels);
}

static void speed_moves_pitch_and_length(void **state)
{
    (void)state;
    int16_t tone[8000];
    for (int i = 0; i < 8000; i++)
        tone[i] = (int16_t)(9000 * sin(2 * M_PI * 200 * i / 8000));
    Audio fast;
    Error error;
    require(line_change_speed((Audio){tone, 8000}, 1.25, &fast, &error));
    assert_in_range(fast.count, 6300, 6400);
    for (size_t i = 100; i < 6200; i++)
        assert_near(fast.samples[i], 9000 * sin(2 * M_PI * 250 * (double)i / 8000), 100);
    free(fast.samples);
}

static void a_missing_noise_directory_is_named(void **state)
{
    (void)state;
    Error error;
    assert_null(noise_bank_load("/no/such/noise", &error));
    assert_non_null(strstr(error.message, "/no/such/noise: No such file"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(calls_repeat_from_a_seed_and_keep_the_speech_in_place),
        cmocka_unit_test(silence_of_any_length_stays_quiet),
        cmocka_unit_test(companding_gives_the_levels_of_mu_law),
        cmocka_unit_test(speed_moves_pitch_and_length),
        cmocka_unit_test(a_missing_noise_directory_is_named),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
