#include <glob.h>
#include <openssl/sha.h>
#include <string.h>

#include "common/base/memory.h"
#include "models/speech/gate/gate_model.h"
#include "tests/unit/speech/checks.h"

typedef struct {
    float odds[128];
    bool speech[128];
    size_t count;
} Trace;

static void trace_block(void *context, const Block *block)
{
    Trace *trace = context;
    require(block->index < COUNT_OF(trace->odds) && isfinite(block->settled_odds));
    trace->odds[block->index] = block->settled_odds;
    trace->speech[block->index] = block->settled_speech;
    trace->count = block->index + 1;
}

/* The gate records into `trace` until it is freed. */
static Gate *new_gate(const GateModel *model, Trace *trace)
{
    static BlockListener listener;
    Error error;
    Gate *gate = gate_new(model, &error);
    require(gate);
    listener = (BlockListener){.on_block = trace_block, .context = trace};
    if (trace)
        gate_listen(gate, &listener);
    return gate;
}

static void run_gate(Gate *gate, Audio audio, size_t chunk)
{
    for (size_t at = 0; at < audio.count; at += chunk)
        gate_push(gate, audio.samples + at, MIN(chunk, audio.count - at));
    gate_finish(gate);
}

static Trace trace_audio(const GateModel *model, Audio audio, size_t chunk)
{
    Trace trace = {0};
    Gate *gate = new_gate(model, &trace);
    run_gate(gate, audio, chunk);
    gate_free(gate);
    return trace;
}

static void assert_same_odds(const Trace *trace, const Trace *expected, double tolerance)
{
    assert_int_equal(trace->count, expected->count);
    for (size_t i = BLOCK_LOOK_AHEAD; i < trace->count; i++)
        assert_near(trace->odds[i], expected->odds[i], tolerance);
}

static Audio music_then_speech(void)
{
    return sound_join(sound_music(5), sound_part(sound_voice(0), 0, 7));
}

static void speech_passes_on_any_line(void **state)
{
    double seconds = 0;
    for (size_t voice = 0; voice < VOICE_COUNT; voice++) {
        const Audio audio = sound_voice(voice);
        assert_true(check_audio(*state, audio).speech_seconds > 18);
        for (size_t line = 0; line < 4; line++)
            seconds += check_audio(*state, sound_line(audio, 4 * voice + line)).speech_seconds;
    }
    assert_true(seconds > 18 * 4 * VOICE_COUNT);
}

static void single_words_pass(void **state)
{
    char path[] = VOICES "en_US_f_Allison/digits/0.wav";
    for (char *digit = strchr(path, '0'); *digit <= '9'; ++*digit)
        assert_true(check_audio(*state, sound_read(path)).speech_seconds >= 0.5);
}

static void hold_music_does_not(void **state)
{
    glob_t found;
    require(glob(HOLD_MUSIC "*.wav", 0, NULL, &found) == 0);
    double seconds = 0;
    for (size_t i = 0; i < found.gl_pathc; i++) {
        const Audio music = sound_read(found.gl_pathv[i]);
        seconds += check_audio(*state, music).speech_seconds;
        seconds += check_audio(*state, sound_line(sound_part(music, 0, 60), i)).speech_seconds;
    }
    globfree(&found);
    assert_true(seconds < 1);
}

static void tones_and_noise_do_not(void **state)
{
    const Audio sounds[] = {
        sound_silence(30),
        sound_scale(sound_silence(30), 1, INT16_MIN),
        sound_hiss(30, 1),
        sound_hiss(30, 20000),
        sound_scale(sound_tones(30, 50, 50, 1, 0), 50, 0), /* hum, clipped square */
        sound_tones(30, 350, 440, 1, 0),
        sound_tones(30, 440, 480, 2, 4),
        sound_tones(30, 400, 450, 0.4, 0.2),
        sound_tones(30, 697, 1209, 0.1, 0.1),
        sound_tones(30, 941, 1477, 0.16, 0.09),
    };
    for (size_t i = 0; i < COUNT_OF(sounds); i++) {
        assert_near(check_audio(*state, sounds[i]).speech_seconds, 0, 0);
        assert_near(check_audio(*state, sound_line(sounds[i], i)).speech_seconds, 0, 0);
    }
}

static void speech_passes_after_a_long_hold(void **state)
{
    const Audio holds[] = {sound_music(300), sound_tones(120, 440, 480, 2, 4), sound_silence(600)};
    for (size_t i = 0; i < COUNT_OF(holds); i++) {
        const Audio speech = sound_scale(sound_part(sound_voice(i), 0, 5), 0.3, 0);
        assert_near(check_audio(*state, sound_join(holds[i], speech)).speech_seconds,
                    check_audio(*state, speech).speech_seconds, 1.1);
    }
}

static void chunks_and_earlier_recordings_change_nothing(void **state)
{
    const Audio audio = music_then_speech();
    const Trace whole = trace_audio(*state, audio, audio.count);
    Trace trace;
    Gate *gate = new_gate(*state, &trace);
    const size_t chunks[] = {1, 160, 2047, 2176, 50001};
    for (size_t i = 0; i < COUNT_OF(chunks); i++) {
        trace = (Trace){0};
        run_gate(gate, audio, chunks[i]);
        assert_same_odds(&trace, &whole, 0);
        gate_restart(gate);
    }
    gate_free(gate);
}

static void level_and_offset_change_nothing(void **state)
{
    const Audio quiet = sound_scale(music_then_speech(), 0.05, 0);
    const Audio changed[] = {sound_scale(quiet, 16, 0), sound_scale(quiet, 1, 25000),
                             sound_scale(quiet, -3, -9000)};
    const Trace expected = trace_audio(*state, quiet, 160);
    for (size_t i = 0; i < COUNT_OF(changed); i++) {
        const Trace trace = trace_audio(*state, changed[i], 160);
        assert_same_odds(&trace, &expected, 0.02);
    }
}

static void instruction_sets_agree(void **state)
{
    const Audio audio = music_then_speech();
    const Trace best = trace_audio(*state, audio, 160);
    GateModel model = *(const GateModel *)*state;
    for (model.isa = ISA_BASELINE; model.isa <= isa_best(); model.isa++) {
        const Trace trace = trace_audio(&model, audio, 160);
        assert_same_odds(&trace, &best, 0.01);
    }
}

static void answers_come_in_time_and_stay(void **state)
{
    const Audio audio = music_then_speech();
    const Trace whole = trace_audio(*state, audio, audio.count);
    Gate *gate = new_gate(*state, NULL);
    for (size_t count = 1; count <= audio.count; count++) {
        gate_push(gate, audio.samples + count - 1, 1);
        assert_false(gate_is_speech(gate, gate_settled_samples(gate)));
        const size_t ages[] = {GATE_DELAY_SAMPLES, GATE_MEMORY_SAMPLES};
        for (size_t i = 0; i < COUNT_OF(ages) && ages[i] < count; i++) {
            const size_t sample = count - 1 - ages[i];
            assert_true(sample < gate_settled_samples(gate));
            assert_int_equal(gate_is_speech(gate, sample),
                             whole.speech[sample / GATE_BLOCK_SAMPLES + BLOCK_LOOK_AHEAD]);
        }
    }
    gate_free(gate);
}

static void every_length_settles(void **state)
{
    const Audio audio = sound_scale(sound_voice(1), 1000, 0);
    const size_t counts[] = {0, 1, 127, 128, 129, 2047, 2048, 2049, 2175, 2176, 2177, 4096, 6272};
    for (size_t i = 0; i < COUNT_OF(counts); i++) {
        Gate *gate = new_gate(*state, NULL);
        run_gate(gate, (Audio){audio.samples, counts[i]}, 160);
        gate_push(gate, audio.samples, audio.count);
        gate_finish(gate);
        assert_int_equal(gate_settled_samples(gate), roundup(counts[i], GATE_BLOCK_SAMPLES));
        assert_false(gate_is_speech(gate, SIZE_MAX));
        gate_free(gate);
    }
}

/* The built-in weights cut to `size` with a word overwritten, and a new checksum if `sealed`. */
static void assert_refused(size_t size, size_t at, uint32_t word, bool sealed, const char *cause)
{
    const Span good = gate_builtin_weights();
    uint8_t *bytes = malloc(good.size);
    require(bytes);
    memcpy(bytes, good.bytes, good.size);
    memcpy(bytes + at, &word, sizeof word);
    if (sealed)
        SHA256(bytes, size - SHA256_DIGEST_LENGTH, bytes + size - SHA256_DIGEST_LENGTH);
    Error error;
    assert_null(gate_model_new((Span){bytes, size}, &error));
    assert_non_null(strstr(error.message, cause));
    free(bytes);
}

static void damaged_weights_are_refused(void **state)
{
    (void)state;
    const size_t size = gate_builtin_weights().size;
    assert_refused(0, 4, 1, false, "other kind");
    assert_refused(size, 0, 0, true, "other kind");
    assert_refused(size, 1000, 0, false, "checksum");
    assert_refused(size - 1, 4, 1, false, "checksum");
    assert_refused(size, 4, 99, true, "version 99");
    assert_refused(size - 4, 4, 1, true, "gate's weights");
    assert_refused(size, 1000, 0x7FC00000 /* NaN */, true, "gate's weights");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(speech_passes_on_any_line),
        cmocka_unit_test(single_words_pass),
        cmocka_unit_test(hold_music_does_not),
        cmocka_unit_test(tones_and_noise_do_not),
        cmocka_unit_test(speech_passes_after_a_long_hold),
        cmocka_unit_test(chunks_and_earlier_recordings_change_nothing),
        cmocka_unit_test(level_and_offset_change_nothing),
        cmocka_unit_test(instruction_sets_agree),
        cmocka_unit_test(answers_come_in_time_and_stay),
        cmocka_unit_test(every_length_settles),
        cmocka_unit_test(damaged_weights_are_refused),
    };
    return cmocka_run_group_tests(tests, sounds_setup, sounds_teardown);
}
