/* Channels, parts of a file, and pipes that are still being written. */
#include "tests/unit/unit.h"

#include <stdio.h>
#include <unistd.h>

#include "common/audio/reader.h"
#include "common/base/file.h"
#include "tests/unit/audio/recordings.h"

static void a_part_of_a_call_has_both_legs_aligned(void **state)
{
    (void)state;
    shell("sox -D -M other.wav in.wav -r 16000 legs.wav");
    Legs legs;
    Error error;
    AudioOptions options = {.part = {.far_channel = 1, .start_seconds = 0.5, .end_seconds = 1.75}};
    require(audio_read_legs("legs.wav", &options, &legs, &error));
    assert_int_equal(legs.count, 10000);
    for (unsigned channel = 1; channel <= 2; channel++) {
        const Audio whole = must_read("legs.wav", &(AudioOptions){.part.channel = channel});
        const int16_t *leg = channel == 1 ? legs.far : legs.samples;
        for (size_t i = 200; i < legs.count - 200; i++) /* clear of the resampler's edges */
            assert_true(abs(leg[i] - whole.samples[4000 + i]) <= 1);
        free(whole.samples);
    }
    free(legs.samples);
    assert_refused("in.wav", &options, "other than the far one");
    assert_refused("in.wav", &(AudioOptions){.part.start_seconds = 2}, "the audio ends at 1.9 s");
    assert_refused("in.wav", &(AudioOptions){.part = {0, 0, 1, 0.5}}, "must come after");
}

static void call_legs_are_never_mixed(void **state)
{
    (void)state;
    shell("sox -D -M other.wav in.wav legs.wav && sox -D in.wav half.wav remix 0 1");
    assert_refused("legs.wav", NULL, "--channel");
    assert_refused("half.wav", NULL, "--channel");
    assert_refused("legs.wav", &(AudioOptions){.part.channel = 3}, "no channel 3");
    assert_same(must_read("legs.wav", &(AudioOptions){.part.channel = 2}),
                must_read("in.wav", NULL));
}

static void a_live_pipe_gives_what_has_arrived(void **state)
{
    (void)state;
    Error error;
    size_t size, total = 0;
    uint8_t *bytes = file_read("in.wav", 1 << 24, &size, &error);
    int ends[2];
    require(bytes && pipe(ends) == 0 && write(ends[1], bytes, 44 + 641) == 44 + 641);
    char path[32];
    snprintf(path, sizeof path, "/dev/fd/%d", ends[0]);
    AudioReader *reader = audio_reader_open(path, NULL, &error);
    require(reader);
    Legs piece;
    for (; audio_reader_awaited_fd(reader) < 0; total += piece.count) {
        require(audio_reader_read(reader, &piece, &error));
        assert_memory_equal(piece.samples, original.samples + total, 2 * piece.count);
    }
    assert_int_equal(total, 320);
    close(ends[1]);
    while (!audio_reader_ended(reader))
        require(audio_reader_read(reader, &piece, &error) && piece.count == 0);
    audio_reader_close(reader);
    close(ends[0]);
    free(bytes);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_part_of_a_call_has_both_legs_aligned),
        cmocka_unit_test(call_legs_are_never_mixed),
        cmocka_unit_test(a_live_pipe_gives_what_has_arrived),
    };
    return cmocka_run_group_tests(tests, set_up, tear_down);
}
