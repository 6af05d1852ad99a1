/* Files that cannot be read whole are refused by name. */
#include "tests/unit/unit.h"

#include <sndfile.h>
#include <stdio.h>
#include <string.h>

#include "common/base/file.h"
#include "common/base/memory.h"
#include "common/base/parallel.h"
#include "common/base/rng.h"
#include "tests/unit/audio/recordings.h"

static void nothing_is_cut_short_in_silence(void **state)
{
    (void)state;
    static const char *const cases[][2] = {
        {"hole a.flac", "damaged"},
        {"head -c 9000 a.flac", "damaged"},
        {"hole long.ogg", "damaged"},
        {"head -c -200 long.ogg", "damaged"},
        {"{ head -c -200 long.ogg; head -c 200 /dev/zero; }", "damaged"},
        {"{ head -c 4000 long.ogg; head -c 9 /dev/zero; tail -c +4010 long.ogg; }", "damaged"},
        {"hole piped.mp3", "damaged"},
        {"hole a.oga", "damaged"},
        {"head -c 9000 a.webm", "damaged"},
        {"cat in.wav in.wav", "joined"},
        {"cat a.opus a.opus", "joined"},
        {FFMPEG "-map 0 -map 0 -f matroska -", "exactly one stream"},
        {"printf 'ffconcat version 1.0\\nfile in.wav\\n'", "not on whitelist"},
    };
    shell(FFMPEG "-ar 44100 -q:a 2 -f mp3 - a.webm -c:a flac a.oga | cat > piped.mp3");
    shell("sox in.wav a.flac && sox -R in.wav long.ogg repeat 9");
    write_sndfile("a.opus", SF_FORMAT_OGG | SF_FORMAT_OPUS, 1.0f / 32768, 0);
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        char path[32];
        snprintf(path, sizeof path, "bad-%zu", i);
        shell("hole() { half=$(($(wc -c < $1) * 2 / 3)); head -c $half $1; head -c 1000 /dev/zero; "
              "tail -c +$((half + 1001)) $1; }; %s > %s",
              cases[i][0], path);
        assert_refused(path, NULL, cases[i][1]);
    }
}

static void floats_are_scaled_or_refused(void **state)
{
    (void)state;
    write_sndfile("s.wav", SF_FORMAT_WAV | SF_FORMAT_FLOAT, 1, -32768);
    const Audio audio = must_read("s.wav", NULL);
    assert_memory_equal(audio.samples, original.samples, (original.count - 1) * 2);
    free(audio.samples);
    write_sndfile("s.wav", SF_FORMAT_WAV | SF_FORMAT_FLOAT, 1e-5f, NAN);
    assert_refused("s.wav", NULL, "NaN");
    write_sndfile("s.wav", SF_FORMAT_WAV | SF_FORMAT_FLOAT, 1e-5f, INFINITY);
    assert_refused("s.wav", NULL, "NaN");
}

static void what_cannot_be_read_is_named(void **state)
{
    (void)state;
    static const char *const cases[][2] = {
        {"true", "empty"},
        {"echo some text", "not a common audio format"},
        {"sox in.wav -t ul -", "--raw"},
        {"sox -n -r 8000 -t al - trim 0 1", "--raw"},
        {"printf '\\0\\0\\0 ftypM4A '", "ffmpeg cannot read it"},
        {"head -c 30 in.wav", "ends before its audio"},
        {"printf 'fLaC and no more'", "damaged"},
        {"sox -V1 in.wav -r 4000 -t wav -", "4000 Hz"},
        {"sox -V1 in.wav -c 40 -t wav - trim 0 0.1", "40 channels"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        shell("%s > bad.dat", cases[i][0]);
        assert_refused("bad.dat", NULL, cases[i][1]);
    }
    shell("cp in.wav s.wav");
    assert_refused("s.wav", &(AudioOptions){.raw = true}, "leave out --raw");
    patch("s.wav", "fmt ", 8, 0x0038, 2);
    assert_refused("s.wav", NULL, "ffmpeg cannot read it");
    assert_refused("missing.wav", NULL, "No such file");
    assert_refused(".", NULL, "directory");
}

static bool read_damaged(void *context, size_t item, size_t worker, Error *error)
{
    size_t size;
    uint8_t *bytes = file_read(context, 1 << 24, &size, error);
    if (!bytes)
        return false;
    Rng rng = rng_new(7, item);
    for (int i = 0; i < 2; i++)
        bytes[rng_below(&rng, 64)] = (uint8_t)rng_next(&rng);
    char path[32];
    snprintf(path, sizeof path, "damaged-%zu", worker);
    FILE *file = fopen(path, "w");
    fwrite(bytes, 1, MIN(size, 100 + rng_below(&rng, 3000)), file);
    fclose(file);
    free(bytes);
    Audio audio;
    const bool read = audio_read(path, NULL, &audio, error);
    free(audio.samples);
    return read || strncmp(error->message, path, strlen(path)) == 0;
}

static void damaged_headers_read_or_fail_by_name_on_any_thread(void **state)
{
    (void)state;
    char *paths[] = {"in.wav", "gsm.wav", "ima.wav", "ms.wav", "pcm.au", "a.flac", "pcm.sph"};
    Error error;
    shell("sox -R in.wav -e gsm gsm.wav && sox -R in.wav -e ima-adpcm ima.wav && "
          "sox -R in.wav -e ms-adpcm ms.wav && for path in pcm.au a.flac pcm.sph; do "
          "sox in.wav $path; done");
    hide_ffmpeg(true);
    for (size_t i = 0; i < COUNT_OF(paths); i++)
        if (!parallel_for(2, 150, read_damaged, paths[i], &error))
            fail_msg("%s: %s", paths[i], error.message);
    hide_ffmpeg(false);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(nothing_is_cut_short_in_silence),
        cmocka_unit_test(floats_are_scaled_or_refused),
        cmocka_unit_test(what_cannot_be_read_is_named),
        cmocka_unit_test(damaged_headers_read_or_fail_by_name_on_any_thread),
    };
    return cmocka_run_group_tests(tests, set_up, tear_down);
}
