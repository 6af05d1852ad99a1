#include <math.h>
#include <string.h>

#include "common/base/file.h"
#include "common/base/memory.h"
#include "models/evidence/replay/alignment.h"
#include "models/train/line/line.h"
#include "tests/unit/speech/checks.h"

#define ALLISON VOICES "en_US_f_Allison/"

static void a_cut_is_caught_at_any_offset_and_level(void **state)
{
    for (size_t voice = 0; voice < VOICE_COUNT; voice++) {
        const Audio audio = sound_voice(voice);
        const Stored stored = check_fingerprint(*state, audio);
        for (size_t i = 0; i < 16; i++) {
            const Audio cut = sound_part(audio, 0.9643 * (double)i, 4);
            assert_true(check_replay(*state, sound_scale(cut, i % 2 ? 0.03 : -1, 200), &stored));
        }
    }
}

static void a_replay_over_another_line_is_caught(void **state)
{
    size_t caught = 0;
    for (size_t voice = 0; voice < VOICE_COUNT; voice++) {
        const Audio audio = sound_voice(voice);
        const Stored stored = check_fingerprint(*state, sound_line(audio, 100 + voice));
        for (size_t i = 0; i < 10; i++) {
            const Audio cut = sound_part(audio, 1.4321 * (double)i, 5);
            caught += check_replay(*state, sound_line(cut, 10 * voice + i), &stored);
        }
    }
    assert_in_range(caught, 34, 40);
}

static void a_replay_is_caught_among_holds_and_other_speech(void **state)
{
    const Audio audio = sound_voice(1);
    const Audio hold = sound_music(200);
    const Audio cut = sound_part(audio, 3.3, 4);
    const Stored stored = check_fingerprint(*state, sound_join(hold, audio));
    assert_true(check_replay(*state, sound_join(hold, cut), &stored));
    assert_true(check_replay(*state, sound_join(sound_join(sound_voice(2), cut), hold), &stored));
}

static void a_slide_keeps_the_latest_speech_for_a_whole_search(void **state)
{
    const Audio audio = sound_voice(1), other = sound_voice(2), cut = sound_part(audio, 3.3, 4);
    const Stored stored = check_fingerprint(*state, audio);
    Audio call = sound_join(cut, other);
    for (int doublings = 0; doublings < 4; doublings++) {
        Fingerprinter *fingerprinter = check_hear(*state, call, true);
        assert_true(check_match(fingerprinter, &stored, (ReplaySearch){0}));
        fingerprinter_slide(fingerprinter);
        assert_false(check_match(fingerprinter, &stored, (ReplaySearch){0}));
        assert_int_equal(check_match(fingerprinter, &stored, (ReplaySearch){.whole = true}),
                         call.count < 130 * AUDIO_RATE_HZ);
        fingerprinter_free(fingerprinter);
        call = sound_join(call, sound_part(call, 4, (double)call.count / AUDIO_RATE_HZ - 4));
    }
    Fingerprinter *latest = check_hear(*state, sound_join(other, cut), true);
    fingerprinter_slide(latest);
    assert_true(check_match(latest, &stored, (ReplaySearch){0}));
    fingerprinter_free(latest);
}

static void any_of_several_fingerprints_is_found_except_in_a_dry_run(void **state)
{
    const Stored prints[] = {check_fingerprint(*state, sound_silence(0)),
                             check_fingerprint(*state, sound_voice(2)),
                             check_fingerprint(*state, sound_voice(1))};
    Fingerprinter *call = check_hear(*state, sound_part(sound_voice(1), 3.3, 4), true);
    Span stored[COUNT_OF(prints)];
    for (size_t count = 1; count <= COUNT_OF(prints); count++) {
        stored[count - 1] = (Span){prints[count - 1].bytes, prints[count - 1].size};
        for (int dry_run = 0; dry_run < 2; dry_run++) {
            const ReplaySearch search = {.any_speed = true, .dry_run = dry_run};
            bool replay;
            assert_true(fingerprinter_match(call, stored, count, search, &replay, &(Error){0}));
            assert_int_equal(replay, count == COUNT_OF(prints) && !dry_run);
        }
    }
    fingerprinter_free(call);
}

static void note_run(void *context, size_t first, size_t end)
{
    size_t *span = context;
    span[0] = MIN(span[0], first);
    span[1] = MAX(span[1], end);
}

/* Each stored word is a live frame's, with a quarter of its bits flipped. */
static void every_instruction_set_finds_a_noisy_copy_wherever_it_is_stored(void **state)
{
    (void)state;
    enum {
        FRAMES = 256,
        WORDS = 101,
        COPIED = FRAMES / REPLAY_STRIDE_FRAMES
    };
    Rng rng = rng_new(1, 0);
    FrameHash live[FRAMES];
    for (size_t f = 0; f < FRAMES; f++)
        live[f] = (FrameHash){rng_next(&rng), rng_next(&rng)};
    for (size_t place = 0; place + COPIED <= WORDS; place++) {
        uint64_t padded[REPLAY_MARGIN + WORDS + REPLAY_MARGIN] = {0};
        uint64_t *words = padded + REPLAY_MARGIN;
        for (size_t i = 0; i < WORDS; i++)
            words[i] = rng_next(&rng);
        for (size_t i = 0; i < COPIED; i++)
            words[place + i] =
                live[i * REPLAY_STRIDE_FRAMES].bits ^ (words[place + i] & rng_next(&rng));
        for (Isa isa = 0; isa <= isa_best(); isa++) {
            size_t span[] = {SIZE_MAX, 0};
            const ReplayQuery query = {live,
                                       FRAMES,
                                       &(StoredBits){words, WORDS},
                                       1,
                                       .speed = 1,
                                       .on_run = note_run,
                                       .context = span};
            assert_true(replay_kernels(isa)->search(&query));
            assert_int_equal(span[0], 0);
            assert_int_equal(span[1], FRAMES);
        }
    }
}

static void a_replay_is_caught_at_another_speed(void **state)
{
    for (size_t voice = 0; voice < VOICE_COUNT; voice++) {
        const Audio audio = sound_voice(voice);
        const Stored stored = check_fingerprint(*state, audio);
        for (int step = 0; step <= 16; step++) {
            const double speed = 0.9 + 0.0125 * step;
            Error error;
            Audio changed;
            require(line_change_speed(sound_part(audio, 5, 5), speed, &changed, &error));
            assert_true(check_replay(*state, changed, &stored));
            free(changed.samples);
        }
    }
}

static void widen(void *context, size_t first, size_t end)
{
    size_t *range = context;
    range[0] = MIN(range[0], first);
    range[1] = MAX(range[1], end);
}

static void a_search_says_which_blocks_repeat(void **state)
{
    const Audio audio = sound_voice(1), other = sound_part(sound_voice(2), 0, 20 * 0.256);
    const Stored stored = check_fingerprint(*state, audio);
    const Audio call = sound_join(sound_join(other, sound_part(audio, 1, 30 * 0.256)), other);
    Fingerprinter *fingerprinter = check_hear(*state, call, true);
    size_t range[] = {SIZE_MAX, 0};
    assert_true(
        check_match(fingerprinter, &stored, (ReplaySearch){.on_repeat = widen, .context = range}));
    assert_in_range(range[0], 18, 22);
    assert_in_range(range[1], 48, 52);
    fingerprinter_free(fingerprinter);
}

static void the_same_words_again_are_no_replay(void **state)
{
    static const char *const pairs[][2] = {
        {ALLISON "agent-user.wav", ALLISON "conf-getconfno.wav"},
        {ALLISON "agent-alreadyon.wav", ALLISON "agent-incorrect.wav"},
        {ALLISON "conf-adminmenu.wav", ALLISON "conf-usermenu.wav"},
        {ALLISON "dir-intro.wav", ALLISON "dir-intro-fn.wav"},
        {ALLISON "vm-rec-busy.wav", ALLISON "vm-rec-unv.wav"},
    };
    for (size_t i = 0; i < COUNT_OF(pairs); i++) {
        const Stored stored = check_fingerprint(*state, sound_read(pairs[i][0]));
        const Audio again = sound_join(sound_read(pairs[i][1]), sound_silence(1));
        assert_false(check_replay(*state, again, &stored));
    }
}

static void a_shared_hold_is_no_replay(void **state)
{
    const Audio voice = sound_voice(0);
    const Audio one = sound_part(voice, 0, 9);
    const Audio other = sound_part(voice, 10, 9);
    const Audio holds[] = {sound_music(60), sound_tones(30, 440, 480, 2, 4), sound_silence(30),
                           sound_tones(30, 697, 1209, 0.1, 0.1), sound_hiss(30, 3000)};
    for (size_t i = 0; i < COUNT_OF(holds); i++) {
        const Stored stored = check_fingerprint(*state, sound_join(holds[i], one));
        assert_false(check_replay(*state, sound_join(holds[i], other), &stored));
    }
}

static void a_long_call_fills_one_bounded_fingerprint(void **state)
{
    Audio call = sound_silence(0);
    for (size_t i = 0; i < 3 * VOICE_COUNT; i++)
        call = sound_join(call, sound_voice(i % VOICE_COUNT));
    const Stored stored = check_fingerprint(*state, call);
    assert_in_range(stored.size, FINGERPRINT_MAX_BYTES - 8, FINGERPRINT_MAX_BYTES);
    for (size_t voice = 0; voice < VOICE_COUNT; voice++)
        assert_true(check_replay(*state, sound_part(sound_voice(voice), 12, 5), &stored));
}

static void no_speech_matches_nothing(void **state)
{
    const Audio voice = sound_voice(0);
    const Stored speech = check_fingerprint(*state, voice);
    const Audio sounds[] = {sound_silence(0), sound_silence(0.001), sound_music(10),
                            sound_scale(sound_silence(5), 1, INT16_MAX)};
    for (size_t i = 0; i < COUNT_OF(sounds); i++) {
        const Stored stored = check_fingerprint(*state, sounds[i]);
        assert_int_equal(stored.size, 4);
        assert_false(check_replay(*state, sounds[i], &stored));
        assert_false(check_replay(*state, sounds[i], &speech));
        assert_false(check_replay(*state, voice, &stored));
    }
}

/* The fixture is of the first five seconds of the English voice. */
static void version_1_still_matches(void **state)
{
    Error error;
    Stored stored;
    uint8_t *bytes =
        file_read(FIXTURES "/version-1.fingerprint", sizeof stored.bytes, &stored.size, &error);
    require(bytes);
    memcpy(stored.bytes, bytes, stored.size);
    free(bytes);
    assert_true(check_replay(*state, sound_voice(0), &stored));
    assert_false(check_replay(*state, sound_voice(1), &stored));
}

static void damaged_fingerprints_are_refused(void **state)
{
    static const uint8_t oversized[FINGERPRINT_MAX_BYTES + 4] = "TFP\1";
    const struct {
        Span stored;
        const char *cause;
    } cases[] = {
        {{oversized, 0}, "other kind"},
        {{(const uint8_t *)"RIFF", 4}, "other kind"},
        {{(const uint8_t *)"TFP\2", 4}, "version 2"},
        {{oversized, 11}, "11 bytes"},
        {{oversized, sizeof oversized}, "bytes long"},
    };
    Fingerprinter *fingerprinter = check_hear(*state, sound_silence(0), true);
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        Error error;
        bool replay;
        assert_false(fingerprinter_match(fingerprinter, &cases[i].stored, 1, (ReplaySearch){0},
                                         &replay, &error));
        assert_non_null(strstr(error.message, cases[i].cause));
    }
    fingerprinter_free(fingerprinter);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_cut_is_caught_at_any_offset_and_level),
        cmocka_unit_test(a_replay_over_another_line_is_caught),
        cmocka_unit_test(a_replay_is_caught_among_holds_and_other_speech),
        cmocka_unit_test(a_slide_keeps_the_latest_speech_for_a_whole_search),
        cmocka_unit_test(any_of_several_fingerprints_is_found_except_in_a_dry_run),
        cmocka_unit_test(every_instruction_set_finds_a_noisy_copy_wherever_it_is_stored),
        cmocka_unit_test(a_replay_is_caught_at_another_speed),
        cmocka_unit_test(a_search_says_which_blocks_repeat),
        cmocka_unit_test(the_same_words_again_are_no_replay),
        cmocka_unit_test(a_shared_hold_is_no_replay),
        cmocka_unit_test(a_long_call_fills_one_bounded_fingerprint),
        cmocka_unit_test(no_speech_matches_nothing),
        cmocka_unit_test(version_1_still_matches),
        cmocka_unit_test(damaged_fingerprints_are_refused),
    };
    return cmocka_run_group_tests(tests, sounds_setup, sounds_teardown);
}
