/* Which blocks of a call are taken for the caller's. */
#include <string.h>

#include "common/base/memory.h"
#include "models/evidence/quality/sample_rate.h"
#include "models/speech/caller/diarisation.h"
#include "models/train/line/line.h"
#include "tests/unit/speech/checks.h"

enum {
    TURN_BLOCKS = 16,
    MOST_BLOCKS = 1024
};
static const double TURN_SECONDS = (double)TURN_BLOCKS * GATE_BLOCK_SAMPLES / AUDIO_RATE_HZ;

/* For each position, how many frames of it the reader ends up with. */
typedef struct {
    uint8_t frames[MOST_BLOCKS];
    size_t restarts;
} Kept;

static void read_dry(CallerSpeech *speech, Kept *kept)
{
    if (caller_speech_restarts(speech))
        *kept = (Kept){.restarts = kept->restarts + 1};
    for (const SpeechBlock *block; (block = caller_speech_read(speech));)
        kept->frames[block->position] = (uint8_t)(LANES - __builtin_popcount(block->echo));
}

static Kept select_live(const GateModel *model, Audio audio, const int16_t *far, size_t chunk)
{
    Error error;
    Kept kept = {0};
    CallerSpeech *speech = caller_speech_new(model, 128, &error);
    require(speech);
    for (size_t used = 0; used < audio.count; read_dry(speech, &kept))
        used += caller_speech_push(speech, audio.samples + used, far ? far + used : NULL,
                                   MIN(chunk, audio.count - used));
    caller_speech_finish(speech);
    read_dry(speech, &kept);
    caller_speech_free(speech);
    return kept;
}

static double share_kept(const Kept *kept, size_t first, size_t count)
{
    double frames = 0;
    for (size_t i = first; i < first + count; i++)
        frames += kept->frames[i];
    return frames / (double)(count * LANES);
}

static Audio voice_at(size_t voice, double level_db)
{
    const Audio audio = sound_voice(voice);
    return sound_scale(audio, 1500 * pow(10, level_db / 20) / sound_rms(audio), 0);
}

/* Four turns of a voice, each followed or preceded by as much silence. */
static Audio turns_of(Audio voice, bool first)
{
    Audio audio = sound_silence(first ? 0 : TURN_SECONDS);
    for (int turn = 0; turn < 4; turn++)
        audio = sound_join(sound_join(audio, sound_part(voice, turn * TURN_SECONDS, TURN_SECONDS)),
                           sound_silence(TURN_SECONDS));
    return sound_part(audio, 0, 8 * TURN_SECONDS);
}

static void assert_turns_kept(const Kept *kept, double least_of_caller, double most_of_other)
{
    double shares[2] = {0};
    for (size_t turn = 0; turn < 8; turn++)
        shares[turn % 2] += share_kept(kept, turn * TURN_BLOCKS + 3, TURN_BLOCKS - 4) / 4;
    assert_true(shares[0] <= most_of_other);
    assert_true(shares[1] >= least_of_caller);
}

static void quieter_turns_are_left_out_though_they_come_first(void **state)
{
    for (size_t voice = 0; voice < VOICE_COUNT; voice++) {
        for (int down_db = 16; down_db <= 40; down_db += 8) {
            const Audio call =
                sound_mix(turns_of(voice_at((voice + 1) % VOICE_COUNT, -down_db), true),
                          turns_of(voice_at(voice, 0), false));
            const Kept kept = select_live(*state, call, NULL, 160);
            assert_turns_kept(&kept, 0.85, 0.02);
            assert_int_equal(kept.restarts, 1);
        }
    }
}

static void one_voice_is_kept_at_any_level_without_a_restart(void **state)
{
    for (size_t voice = 0; voice < VOICE_COUNT; voice++) {
        for (int level_db = -30; level_db <= 6; level_db += 12) {
            const Kept kept = select_live(*state, voice_at(voice, level_db), NULL, 160);
            assert_true(share_kept(&kept, 0, 78) > 0.9);
            assert_int_equal(kept.restarts, 0);
        }
    }
}

static void a_long_announcement_neither_counts_nor_pushes_the_caller_out(void **state)
{
    const Audio caller = sound_part(voice_at(1, 0), 0, 2 * TURN_SECONDS);
    Audio announcement = sound_part(voice_at(0, -25), 0, 4 * TURN_SECONDS);
    for (int i = 0; i < 2; i++)
        announcement = sound_join(announcement, announcement);
    const Audio call = sound_join(sound_join(announcement, caller), announcement);
    const Kept kept = select_live(*state, call, NULL, 4000);
    assert_true(share_kept(&kept, 0, 16 * TURN_BLOCKS - 1) == 0);
    assert_true(share_kept(&kept, 16 * TURN_BLOCKS, 2 * TURN_BLOCKS) > 0.85);
    assert_true(share_kept(&kept, 18 * TURN_BLOCKS + 1, 16 * TURN_BLOCKS) == 0);
}

static void a_knock_does_not_set_the_level(void **state)
{
    const Audio voice = voice_at(2, -12);
    const Audio call = sound_join(sound_scale(sound_part(voice, 1, 0.5), 10, 0), voice);
    const Kept kept = select_live(*state, call, NULL, 160);
    assert_true(share_kept(&kept, 4, 70) > 0.9);
}

static Audio echo_of(Audio far, double delay_seconds, double gain_db)
{
    const Audio coded =
        sound_decode(sound_encode(sound_scale(far, pow(10, gain_db / 20), 0), ENCODING_ULAW),
                     ENCODING_ULAW, AUDIO_RATE_HZ);
    return sound_part(sound_join(sound_silence(delay_seconds), coded), 0,
                      (double)far.count / AUDIO_RATE_HZ);
}

static void the_far_legs_echo_is_left_out_at_any_level_and_delay(void **state)
{
    for (size_t i = 0; i < 12; i++) {
        const Audio far = turns_of(voice_at((i + 1) % VOICE_COUNT, 0), true);
        const Audio echo = echo_of(far, 0.5 * (double)i / 11, 6 - 8 * (double)(i % 3));
        const Audio call = sound_mix(echo, turns_of(voice_at(i % VOICE_COUNT, 0), false));
        const Kept kept = select_live(*state, call, far.samples, 160);
        assert_turns_kept(&kept, 0.85, 0.03);
    }
}

static void a_far_leg_without_an_echo_takes_little(void **state)
{
    const Audio caller = voice_at(1, 0);
    const Audio fars[] = {sound_silence(20), sound_hiss(20, 300), sound_music(20), voice_at(0, 0),
                          echo_of(caller, 0.1, -20)};
    for (size_t i = 0; i < COUNT_OF(fars); i++) {
        const Kept kept = select_live(*state, caller, fars[i].samples, 160);
        assert_true(share_kept(&kept, 0, 78) > (i ? 0.5 : 0.9));
    }
}

static void chunks_change_nothing(void **state)
{
    const Audio far = turns_of(voice_at(0, 0), true);
    const Audio call = sound_mix(echo_of(far, 0.2, -20), turns_of(voice_at(1, 0), false));
    for (int legs = 1; legs <= 2; legs++) {
        const Kept whole = select_live(*state, call, legs == 2 ? far.samples : NULL, SIZE_MAX);
        for (size_t chunk = 1; chunk < 5000; chunk *= 47) {
            const Kept kept = select_live(*state, call, legs == 2 ? far.samples : NULL, chunk);
            assert_memory_equal(&kept, &whole, sizeof whole);
        }
    }
}

static void leaving_out_a_loud_voice_uncovers_the_caller(void **state)
{
    const Audio call =
        sound_join(sound_part(voice_at(0, 0), 0, 2 * TURN_SECONDS), voice_at(1, -20));
    CallerSpeech *speech = check_select(*state, call, NULL, true);
    Kept kept = {0};
    read_dry(speech, &kept);
    assert_true(share_kept(&kept, 2 * TURN_BLOCKS + 1, 70) == 0);
    caller_speech_leave_out(speech, 0, 2 * TURN_BLOCKS + 1);
    read_dry(speech, &kept);
    assert_true(share_kept(&kept, 0, 2 * TURN_BLOCKS) == 0);
    assert_true(share_kept(&kept, 2 * TURN_BLOCKS + 1, 70) > 0.9);
    caller_speech_free(speech);
}

static void diarisation_parts_two_voices_turn_by_turn(void **state)
{
    for (size_t voice = 0; voice < VOICE_COUNT; voice++) {
        const Audio call = sound_mix(turns_of(voice_at((voice + 1) % VOICE_COUNT, 0), true),
                                     turns_of(voice_at(voice, 0), false));
        CallerSpeech *speech = check_select(*state, call, NULL, true);
        const Blocks blocks = caller_speech_recording(speech, 0);
        Error error;
        Split split;
        require(diarise(*state, blocks, &split, &error));
        size_t agree = 0;
        for (size_t side = 0; side < 2; side++)
            for (size_t i = 0; i < split.sides[side].count; i++)
                agree += split.sides[side].items[i]->position / TURN_BLOCKS % 2 == side;
        assert_true(MAX(agree, blocks.count - agree) > 0.93 * (double)blocks.count);
        assert_true(split.separation > 0.7);
        caller_speech_free(speech);
    }
}

static bool rate_is_wrong(const GateModel *model, Audio audio)
{
    Error error;
    Gate *gate = gate_new(model, &error);
    RateCheck *check = rate_check_new(model, &error);
    require(gate && check);
    gate_listen(gate, rate_check_listener(check));
    gate_push(gate, audio.samples, audio.count);
    gate_finish(gate);
    const bool wrong = rate_check_is_wrong(check);
    rate_check_free(check);
    gate_free(gate);
    return wrong;
}

static void half_or_twice_the_rate_is_seen_even_after_a_hold(void **state)
{
    static const double SPEEDS[] = {0.5, 0.9, 1, 1.1, 2};
    assert_false(rate_is_wrong(*state, sound_music(30)));
    for (size_t voice = 0; voice < VOICE_COUNT; voice++) {
        for (size_t s = 0; s < COUNT_OF(SPEEDS); s++) {
            Error error;
            Audio changed;
            const Audio call = sound_join(sound_music(voice % 2 ? 10 : 0), sound_voice(voice));
            require(line_change_speed(call, SPEEDS[s], &changed, &error));
            assert_int_equal(rate_is_wrong(*state, changed), fabs(SPEEDS[s] - 1) > 0.2);
            free(changed.samples);
        }
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(quieter_turns_are_left_out_though_they_come_first),
        cmocka_unit_test(one_voice_is_kept_at_any_level_without_a_restart),
        cmocka_unit_test(a_long_announcement_neither_counts_nor_pushes_the_caller_out),
        cmocka_unit_test(a_knock_does_not_set_the_level),
        cmocka_unit_test(the_far_legs_echo_is_left_out_at_any_level_and_delay),
        cmocka_unit_test(a_far_leg_without_an_echo_takes_little),
        cmocka_unit_test(chunks_change_nothing),
        cmocka_unit_test(leaving_out_a_loud_voice_uncovers_the_caller),
        cmocka_unit_test(diarisation_parts_two_voices_turn_by_turn),
        cmocka_unit_test(half_or_twice_the_rate_is_seen_even_after_a_hold),
    };
    return cmocka_run_group_tests(tests, sounds_setup, sounds_teardown);
}
