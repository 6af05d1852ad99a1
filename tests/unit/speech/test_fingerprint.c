#include <math.h>
#include <string.h>

#include "common/base/file.h"
#include "common/base/memory.h"
#include "models/speech/gate/gate_model.h"
#include "tests/unit/speech/checks.h"

#define ALLISON VOICES "en_US_f_Allison/"

static Fingerprinter *new_fingerprinter(const GateModel *model)
{
    Error error;
    Fingerprinter *fingerprinter = fingerprinter_new(model, &error);
    require(fingerprinter);
    return fingerprinter;
}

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

static bool replay_in_windows(const GateModel *model, Audio call, const Stored *stored)
{
    Error error;
    bool replay = false;
    Fingerprinter *fingerprinter = new_fingerprinter(model);
    for (size_t used = 0; used < call.count && !replay; used += FINGERPRINT_WINDOW_SAMPLES) {
        fingerprinter_push(fingerprinter, call.samples + used,
                           MIN(FINGERPRINT_WINDOW_SAMPLES, call.count - used));
        if (used + FINGERPRINT_WINDOW_SAMPLES >= call.count)
            fingerprinter_finish(fingerprinter);
        require(fingerprinter_match(fingerprinter, (Span){stored->bytes, stored->size}, &replay,
                                    &error));
        fingerprinter_slide(fingerprinter);
    }
    fingerprinter_free(fingerprinter);
    return replay;
}

static void a_replay_is_caught_late_in_a_long_call(void **state)
{
    const Audio audio = sound_voice(1);
    const Stored stored = check_fingerprint(*state, audio);
    Audio other = sound_voice(2);
    while (other.count < 3 * (size_t)FINGERPRINT_WINDOW_SAMPLES)
        other = sound_join(other, other);
    assert_false(replay_in_windows(*state, other, &stored));
    for (int start = 68; start <= 72; start++) /* across the end of a window */
        assert_true(replay_in_windows(
            *state, sound_join(sound_part(other, 0, start), sound_part(audio, 3.3, 4)), &stored));

    Error error;
    bool replay = false;
    Fingerprinter *unchecked = new_fingerprinter(*state);
    fingerprinter_push(unchecked, other.samples, other.count);
    fingerprinter_slide(unchecked);
    assert_false(
        fingerprinter_match(unchecked, (Span){stored.bytes, stored.size}, &replay, &error));
    fingerprinter_free(unchecked);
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

static void chunks_change_nothing(void **state)
{
    const Audio audio = sound_voice(3);
    const Stored whole = check_fingerprint(*state, audio);
    const size_t chunks[] = {1, 160, 4099};
    for (size_t i = 0; i < COUNT_OF(chunks); i++) {
        uint8_t bytes[FINGERPRINT_MAX_BYTES];
        Fingerprinter *fingerprinter = new_fingerprinter(*state);
        for (size_t at = 0; at < audio.count; at += chunks[i])
            fingerprinter_push(fingerprinter, audio.samples + at, MIN(chunks[i], audio.count - at));
        fingerprinter_finish(fingerprinter);
        assert_int_equal(fingerprinter_save(fingerprinter, bytes), whole.size);
        assert_memory_equal(bytes, whole.bytes, whole.size);
        fingerprinter_free(fingerprinter);
    }
}

/* Two recordings, of which the gate's owner ends only the first. */
static Stored fingerprint_beside(const GateModel *model, const GateModel *gates, bool shares)
{
    Error error;
    Gate *gate = gate_new(gates, &error);
    require(gate);
    Fingerprinter *fingerprinter = new_fingerprinter(model);
    if (shares)
        fingerprinter_share_gate(fingerprinter, gate);
    for (size_t voice = 0; voice < 2; voice++) {
        const Audio audio = sound_voice(voice);
        gate_push(gate, audio.samples, 50000);
        fingerprinter_push(fingerprinter, audio.samples, 50000);
        if (voice == 0) {
            gate_finish(gate);
            gate_restart(gate);
        }
        fingerprinter_finish(fingerprinter);
    }
    assert_int_equal(gate_settled_samples(gate), 22 * GATE_BLOCK_SAMPLES);
    fingerprinter_finish(fingerprinter);
    gate_finish(gate);
    Stored stored;
    stored.size = fingerprinter_save(fingerprinter, stored.bytes);
    fingerprinter_free(fingerprinter);
    gate_free(gate);
    return stored;
}

static void a_shared_gate_changes_nothing(void **state)
{
    GateModel other = *(GateModel *)*state;
    other.digest[0] ^= 1;
    other.open_odds = INFINITY;
    const Stored alone = fingerprint_beside(*state, *state, false);
    assert_true(alone.size > 1000);
    for (int i = 0; i < 2; i++) {
        const Stored shared = fingerprint_beside(*state, i ? &other : *state, true);
        assert_int_equal(shared.size, alone.size);
        assert_memory_equal(shared.bytes, alone.bytes, alone.size);
    }
}

static void many_recordings_fill_one_bounded_fingerprint(void **state)
{
    Stored stored;
    Fingerprinter *fingerprinter = new_fingerprinter(*state);
    for (size_t i = 0; i < 3 * VOICE_COUNT; i++) {
        const Audio audio = sound_voice(i % VOICE_COUNT);
        fingerprinter_push(fingerprinter, audio.samples, audio.count);
        fingerprinter_finish(fingerprinter);
    }
    stored.size = fingerprinter_save(fingerprinter, stored.bytes);
    fingerprinter_free(fingerprinter);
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
    Fingerprinter *fingerprinter = new_fingerprinter(*state);
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        Error error;
        bool replay;
        assert_false(fingerprinter_match(fingerprinter, cases[i].stored, &replay, &error));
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
        cmocka_unit_test(a_replay_is_caught_late_in_a_long_call),
        cmocka_unit_test(the_same_words_again_are_no_replay),
        cmocka_unit_test(a_shared_hold_is_no_replay),
        cmocka_unit_test(chunks_change_nothing),
        cmocka_unit_test(a_shared_gate_changes_nothing),
        cmocka_unit_test(many_recordings_fill_one_bounded_fingerprint),
        cmocka_unit_test(no_speech_matches_nothing),
        cmocka_unit_test(version_1_still_matches),
        cmocka_unit_test(damaged_fingerprints_are_refused),
    };
    return cmocka_run_group_tests(tests, sounds_setup, sounds_teardown);
}
