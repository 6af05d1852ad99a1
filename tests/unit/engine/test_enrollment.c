/* Enrolling under the shipped model. */
#include "tests/unit/unit.h"

#include <string.h>

#include "common/base/memory.h"
#include "tests/unit/engine/calls.h"

static void two_voices_do_not_enroll(void **state)
{
    Call *call = call_of(*state, (CallOptions){.will_enroll = true});
    for (int turn = 0; turn < 6; turn++)
        play(call, speech_of(turn % 2 ? RUSSIAN : ITALIAN, 10 * turn, 7));
    assert_int_equal(enroll(call, NULL, NULL).reason, REASON_TWO_VOICES);
}

static void a_greeting_is_left_out_of_a_voiceprint_however_loud(void **state)
{
    const Verdict plain = enroll_audio(*state, speech_of(FRENCH, 0, 35), NULL, NULL);
    for (int step = 0; step < 5; step++) {
        Fixture greeted = {.model = ((Fixture *)*state)->model};
        Call *call = call_of(&greeted, (CallOptions){.will_enroll = true});
        play(call, turned_down(speech_of(ENGLISH, 0, 8), pow(3, -step)));
        play(call, speech_of(FRENCH, 0, 35));
        assert_near(enroll(call, NULL, &greeted.claim).speech_seconds, plain.speech_seconds, 1.5);
        require(greeted.claim);
        assert_int_not_equal(verify(&greeted, speech_of(ENGLISH, 0, 12)).decision, DECISION_ACCEPT);
        voiceprint_free(greeted.claim);
    }
}

static void many_short_recordings_enroll_as_one(void **state)
{
    Voiceprint *prints[2];
    Call *call = call_of(*state, (CallOptions){.will_enroll = true});
    const Audio audio = speech_of(RUSSIAN, 0, 40);
    for (size_t at = 0; at < audio.count; at += AUDIO_RATE_HZ) {
        require(call_push(call, audio.samples + at, NULL, AUDIO_RATE_HZ) == AUDIO_RATE_HZ);
        call_next_recording(call);
    }
    enroll(call, NULL, &prints[0]);
    enroll_audio(*state, audio, NULL, &prints[1]);
    require(prints[0] && prints[1]);
    size_t size;
    const uint8_t *bytes = voiceprint_bytes(prints[0], &size);
    assert_memory_equal(bytes, voiceprint_bytes(prints[1], &size), size);
    voiceprint_free(prints[0]);
    voiceprint_free(prints[1]);
}

static void a_clip_counts_once_however_often_it_is_given(void **state)
{
    static const double SECONDS[] = {3.3, 7.1, 16};
    for (size_t i = 0; i < COUNT_OF(SECONDS); i++) {
        const Verdict once = enroll_audio(*state, speech_of(FRENCH, 20, SECONDS[i]), NULL, NULL);
        Call *call = call_of(*state, (CallOptions){.will_enroll = true});
        for (int copy = 0; copy * SECONDS[i] < 40; copy++) {
            play(call, turned_down(speech_of(FRENCH, 20, SECONDS[i]), copy % 2 ? 0.7 : 1));
            call_next_recording(call);
        }
        const Verdict verdict = enroll(call, NULL, NULL);
        assert_int_equal(verdict.reason, REASON_TOO_LITTLE_SPEECH);
        assert_near(verdict.speech_seconds, once.speech_seconds, 0.5);
    }
}

static Verdict enroll_recordings(const Fixture *fixture, const char *later_voice)
{
    Call *call = call_of(fixture, (CallOptions){.will_enroll = true});
    for (int recording = 0; recording < 4; recording++) {
        play(call, speech_of(recording < 2 ? RUSSIAN : later_voice, 30 * recording, 14));
        call_next_recording(call);
    }
    return enroll(call, NULL, NULL);
}

static void recordings_must_share_a_voice(void **state)
{
    assert_int_equal(enroll_recordings(*state, RUSSIAN).reason, REASON_MATCH);
    assert_int_equal(enroll_recordings(*state, ITALIAN).reason, REASON_TWO_VOICES);
}

static void a_man_and_a_woman_are_never_one_speaker(void **state)
{
    static const char *const WOMEN[] = {ENGLISH, FRENCH, RUSSIAN};
    Voiceprint *man = NULL;
    enroll_audio(*state, speech_of(ITALIAN, 0, 30), NULL, &man);
    require(man);
    for (size_t w = 0; w < COUNT_OF(WOMEN); w++) {
        assert_int_equal(enroll_audio(*state, speech_of(WOMEN[w], 40, 25), man, NULL).reason,
                         REASON_DIFFERENT_VOICE);
        Call *call = call_of(*state, (CallOptions){.will_enroll = true});
        play(call, speech_of(ITALIAN, 0, 30));
        call_next_recording(call);
        play(call, speech_of(WOMEN[w], 40, 25));
        assert_int_equal(enroll(call, NULL, NULL).reason, REASON_TWO_VOICES);
    }
    voiceprint_free(man);
}

static void a_long_enrollment_is_one_voice(void **state)
{
    assert_int_equal(enroll_audio(*state, speech_of(FRENCH, 0, 200), NULL, NULL).reason,
                     REASON_MATCH);
}

static void added_audio_must_be_the_speakers(void **state)
{
    const Fixture *fixture = *state;
    Fixture grown = {.model = fixture->model};
    assert_int_equal(enroll_audio(fixture, speech_of(ITALIAN, 0, 30), fixture->claim, NULL).reason,
                     REASON_DIFFERENT_VOICE);
    assert_int_equal(
        enroll_audio(fixture, speech_of(ENGLISH, 200, 30), fixture->claim, &grown.claim).reason,
        REASON_MATCH);
    assert_true(voiceprint_speech_seconds(grown.claim) >
                voiceprint_speech_seconds(fixture->claim) + 15);
    assert_true(verify(&grown, speech_of(ENGLISH, 240, 12)).score >
                verify(fixture, speech_of(ENGLISH, 240, 12)).score);
    voiceprint_free(grown.claim);
}

static void voiceprints_are_small_and_checked(void **state)
{
    const Fixture *fixture = *state;
    Error error;
    size_t size = 0;
    const uint8_t *stored = voiceprint_bytes(fixture->claim, &size);
    assert_in_range(size, 1, 64 << 10);
    Fixture again = {fixture->model, voiceprint_parse(fixture->model, stored, size, &error)};
    require(again.claim);
    assert_near(verify(&again, speech_of(ENGLISH, 60, 6)).score,
                verify(fixture, speech_of(ENGLISH, 60, 6)).score, 0);
    voiceprint_free(again.claim);

    for (size_t cut = 0; cut < size; cut += 1 + cut / 2)
        assert_null(voiceprint_parse(fixture->model, stored, cut, &error));
    static uint8_t other[64 << 10];
    memcpy(other, stored, size);
    other[10] ^= 1;
    assert_null(voiceprint_parse(fixture->model, other, size, &error));
    assert_non_null(strstr(error.message, "not made by model"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(two_voices_do_not_enroll),
        cmocka_unit_test(a_greeting_is_left_out_of_a_voiceprint_however_loud),
        cmocka_unit_test(many_short_recordings_enroll_as_one),
        cmocka_unit_test(a_clip_counts_once_however_often_it_is_given),
        cmocka_unit_test(recordings_must_share_a_voice),
        cmocka_unit_test(a_man_and_a_woman_are_never_one_speaker),
        cmocka_unit_test(a_long_enrollment_is_one_voice),
        cmocka_unit_test(added_audio_must_be_the_speakers),
        cmocka_unit_test(voiceprints_are_small_and_checked),
    };
    return cmocka_run_group_tests(tests, set_up, tear_down);
}
