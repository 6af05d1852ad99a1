#include <openssl/evp.h>

#include "common/base/memory.h"
#include "common/base/rng.h"
#include "tests/unit/speech/checks.h"

#define assert_problem(audio, expected) assert_int_equal(problem_of(*state, audio), expected)

static const Encoding encodings[] = {ENCODING_S16LE, ENCODING_ULAW, ENCODING_ALAW};

static Audio recode(Audio audio, Encoding sent_as, Encoding taken_as)
{
    return sound_decode(sound_encode(audio, sent_as), taken_as, AUDIO_RATE_HZ);
}

static bool decoder_refuses(Span bytes, Encoding encoding, uint32_t rate_hz)
{
    Error error;
    int16_t samples[777];
    Decoder *decoder = decoder_new(encoding, rate_hz, &error);
    require(decoder);
    while (decoder_read(decoder, &bytes.bytes, &bytes.size, samples, COUNT_OF(samples)))
        continue;
    const bool wrong = decoder_wrong_format(decoder);
    decoder_free(decoder);
    return wrong;
}

/* The decoder judges all of the audio, and the quality check the speech in it. */
static Reason problem_of(const GateModel *model, Audio audio)
{
    return decoder_refuses(sound_encode(audio, ENCODING_S16LE), ENCODING_S16LE, AUDIO_RATE_HZ)
               ? REASON_WRONG_FORMAT
               : check_audio(model, audio).problem;
}

static Audio short_voice(size_t number)
{
    return sound_part(sound_voice(number), 0, 6);
}

static void honest_calls_have_no_problem(void **state)
{
    for (size_t voice = 0; voice < VOICE_COUNT; voice++) {
        const Audio audio = short_voice(voice);
        const Audio calls[] = {audio, sound_scale(audio, 0.02, 0), sound_scale(audio, 2, 0),
                               sound_scale(audio, 0.3, -3000), sound_line(audio, voice)};
        for (size_t i = 0; i < COUNT_OF(calls); i++)
            for (size_t e = 0; e < COUNT_OF(encodings); e++)
                assert_problem(recode(calls[i], encodings[e], encodings[e]), REASON_NONE);
        assert_problem(sound_scale(sound_scale(audio, 1.0 / 256, 0), 256, 0), REASON_NONE);
        const Audio pausing = sound_mix(audio, sound_hiss(6, 150));
        assert_problem(sound_scale(sound_scale(pausing, 1.0 / 512, 0), 256, 0), REASON_NONE);
    }
}

static void sounds_without_speech_have_no_problem(void **state)
{
    const Audio sounds[] = {
        sound_silence(0),
        sound_silence(0.01),
        sound_scale(sound_silence(5), 1, INT16_MAX),
        sound_hiss(5, 3),
        sound_hiss(5, 300),
        sound_hiss(5, 9000),
        sound_hiss(5, 30000),
        sound_scale(sound_tones(5, 50, 50, 1, 0), 50, 0),
        sound_tones(5, 1000, 1000, 1, 0),
        sound_tones(5, 2001, 2001, 1, 0),
        sound_tones(5, 440, 480, 2, 4),
        sound_tones(5, 852, 1633, 0.1, 0.1),
        sound_music(20),
    };
    for (size_t i = 0; i < COUNT_OF(sounds); i++)
        for (size_t e = 0; e < COUNT_OF(encodings); e++)
            assert_problem(recode(sounds[i], encodings[e], encodings[e]), REASON_NONE);
}

static void every_wrong_encoding_is_seen(void **state)
{
    for (size_t voice = 0; voice < VOICE_COUNT; voice++) {
        const Audio audio = sound_scale(short_voice(voice), voice % 2 ? 0.1 : 1, 0);
        for (size_t sent = 0; sent < COUNT_OF(encodings); sent++)
            for (size_t taken = 0; taken < COUNT_OF(encodings); taken++)
                assert_problem(recode(audio, encodings[sent], encodings[taken]),
                               sent == taken ? REASON_NONE : REASON_WRONG_FORMAT);
    }
}

static void the_decoder_sees_a_wrong_encoding_before_it_resamples(void **state)
{
    (void)state;
    const Audio speech = short_voice(1), twice = sound_join(speech, speech);
    for (size_t i = 0; i < twice.count; i++)
        twice.samples[i] = speech.samples[i / 2];
    for (size_t sent = 0; sent < COUNT_OF(encodings); sent++)
        for (size_t taken = 0; taken < COUNT_OF(encodings); taken++)
            assert_int_equal(
                decoder_refuses(sound_encode(twice, encodings[sent]), encodings[taken], 16000),
                sent != taken);
}

static void swapped_or_shifted_bytes_are_seen(void **state)
{
    const double gains[] = {1, 0.1, 0.01};
    for (size_t i = 0; i < COUNT_OF(gains); i++) {
        const Audio audio = sound_scale(short_voice(i), gains[i], 0);
        const Span bytes = sound_encode(audio, ENCODING_S16LE);
        assert_problem(sound_decode((Span){bytes.bytes + 1, bytes.size - 2}, ENCODING_S16LE, 8000),
                       REASON_WRONG_FORMAT);
        for (size_t at = 0; at < audio.count; at++)
            audio.samples[at] = (int16_t)__builtin_bswap16((uint16_t)audio.samples[at]);
        assert_problem(audio, REASON_WRONG_FORMAT);
    }
}

static void text_and_random_bytes_are_seen(void **state)
{
    static uint8_t text[200000];
    static uint8_t noise[100000];
    const Span speech = sound_encode(short_voice(0), ENCODING_S16LE);
    const size_t length = (size_t)EVP_EncodeBlock(text, speech.bytes, (int)speech.size);
    Rng rng = rng_new(1, 0);
    for (size_t i = 0; i < sizeof noise; i++)
        noise[i] = (uint8_t)rng_below(&rng, 256);
    for (size_t e = 0; e < COUNT_OF(encodings); e++) {
        assert_problem(sound_decode((Span){text, length}, encodings[e], 8000), REASON_WRONG_FORMAT);
        assert_true(decoder_refuses((Span){noise, sizeof noise}, encodings[e], 44100));
    }
}

static void clipping_is_seen_at_any_level(void **state)
{
    for (size_t voice = 0; voice < VOICE_COUNT; voice++) {
        const Audio clipped = sound_scale(short_voice(voice), 20, 0);
        assert_problem(clipped, REASON_CLIPPED);
        assert_problem(recode(clipped, ENCODING_ULAW, ENCODING_ULAW), REASON_CLIPPED);
        assert_problem(recode(sound_scale(clipped, 0.3, 0), ENCODING_ALAW, ENCODING_ALAW),
                       REASON_CLIPPED);
        assert_problem(sound_scale(clipped, 0.02, 500), REASON_CLIPPED);
    }
}

static void speech_in_loud_noise_is_too_noisy(void **state)
{
    for (size_t voice = 0; voice < VOICE_COUNT; voice++) {
        const Audio audio = sound_scale(sound_voice(voice), 0.5, 0);
        assert_problem(sound_mix(audio, sound_hiss(20, sound_rms(audio))), REASON_TOO_NOISY);
        assert_problem(sound_mix(audio, sound_hiss(20, sound_rms(audio) / 3)), REASON_NONE);
    }
}

static void a_wrong_law_that_a_gain_has_hidden_is_too_noisy(void **state)
{
    for (size_t voice = 0; voice < VOICE_COUNT; voice++) {
        const Audio wrong = recode(sound_voice(voice), ENCODING_ULAW, ENCODING_ALAW);
        assert_problem(sound_scale(wrong, 0.7, 0), REASON_TOO_NOISY);
    }
}

static void a_hold_neither_counts_against_speech_nor_for_it(void **state)
{
    const Audio speech = short_voice(2);
    const Audio music = sound_music(120);
    const Audio holds[] = {sound_scale(music, 100, 0), sound_hiss(60, 8000),
                           recode(music, ENCODING_S16LE, ENCODING_ULAW)};
    for (size_t i = 0; i < COUNT_OF(holds); i++)
        assert_int_equal(check_audio(*state, sound_join(holds[i], speech)).problem, REASON_NONE);
    assert_problem(sound_join(music, sound_scale(speech, 20, 0)), REASON_CLIPPED);
    assert_problem(sound_join(music, recode(sound_voice(2), ENCODING_ULAW, ENCODING_ALAW)),
                   REASON_WRONG_FORMAT);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(honest_calls_have_no_problem),
        cmocka_unit_test(sounds_without_speech_have_no_problem),
        cmocka_unit_test(every_wrong_encoding_is_seen),
        cmocka_unit_test(the_decoder_sees_a_wrong_encoding_before_it_resamples),
        cmocka_unit_test(swapped_or_shifted_bytes_are_seen),
        cmocka_unit_test(text_and_random_bytes_are_seen),
        cmocka_unit_test(clipping_is_seen_at_any_level),
        cmocka_unit_test(speech_in_loud_noise_is_too_noisy),
        cmocka_unit_test(a_wrong_law_that_a_gain_has_hidden_is_too_noisy),
        cmocka_unit_test(a_hold_neither_counts_against_speech_nor_for_it),
    };
    return cmocka_run_group_tests(tests, sounds_setup, sounds_teardown);
}
