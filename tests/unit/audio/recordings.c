#include "tests/unit/audio/recordings.h"

#include <sndfile.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "common/base/file.h"
#include "tests/unit/unit.h"

#define SOUNDS "/usr/share/asterisk/sounds/"

static char directory[] = "/tmp/timbre-audio-XXXXXX";
Audio original;

void shell(const char *format, ...)
{
    char command[1024];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(command, sizeof command, format, arguments);
    va_end(arguments);
    assert_int_equal(system(command), 0);
}

Audio must_read(const char *path, const AudioOptions *options)
{
    Audio audio;
    Error error;
    if (!audio_read(path, options, &audio, &error))
        fail_msg("%s", error.message);
    return audio;
}

void assert_same(Audio a, Audio b)
{
    assert_int_equal(a.count, b.count);
    assert_memory_equal(a.samples, b.samples, a.count * sizeof *a.samples);
    free(a.samples);
    free(b.samples);
}

Audio read_piped(const char *path, const AudioOptions *options)
{
    char text[256];
    snprintf(text, sizeof text, "dd if=%s bs=777 status=none", path);
    FILE *pipe = popen(text, "r");
    require(pipe);
    snprintf(text, sizeof text, "/dev/fd/%d", fileno(pipe));
    const Audio audio = must_read(text, options);
    pclose(pipe);
    return audio;
}

void assert_refused(const char *path, const AudioOptions *options, const char *words)
{
    Audio audio;
    Error error;
    if (audio_read(path, options, &audio, &error))
        fail_msg("%s is read, not refused with '%s'", path, words);
    if (strncmp(error.message, path, strlen(path)) != 0 || !strstr(error.message, words))
        fail_msg("'%s' lacks '%s'", error.message, words);
}

void hide_ffmpeg(bool hidden)
{
    static char path[4096];
    if (hidden)
        snprintf(path, sizeof path, "%s", getenv("PATH"));
    setenv("PATH", hidden ? "without-ffmpeg" : path, 1);
}

void patch(const char *path, const char *marker, size_t offset, uint32_t value, size_t size)
{
    Error error;
    size_t length;
    uint8_t *bytes = file_read(path, 1 << 24, &length, &error);
    require(bytes);
    uint8_t *place = memmem(bytes, length, marker, strlen(marker));
    require(place);
    memcpy(place + offset, &value, size);
    require(file_replace(path, bytes, length, 0600, &error));
    free(bytes);
}

void write_sndfile(const char *path, int format, float gain, float last)
{
    SF_INFO info = {.samplerate = 8000, .channels = 1, .format = format};
    SNDFILE *file = sf_open(path, SFM_WRITE, &info);
    require(file);
    for (size_t i = 0; i < original.count; i++)
        sf_write_float(file, &(float){i + 1 < original.count ? original.samples[i] * gain : last},
                       1);
    sf_close(file);
}

int set_up(void **state)
{
    (void)state;
    require(mkdtemp(directory) && chdir(directory) == 0);
    shell("mkdir without-ffmpeg && ln -s $(command -v dd) without-ffmpeg");
    /* An odd number of GSM blocks, which libsndfile follows with noise. */
    shell("sox " SOUNDS "en_US_f_Allison/demo-thanks.wav in.wav trim 0 15600s && "
          "sox " SOUNDS "fr_CA_f_June/demo-thanks.wav other.wav trim 0 15600s");
    original = must_read("in.wav", NULL);
    return 0;
}

int tear_down(void **state)
{
    (void)state;
    free(original.samples);
    shell("rm -r %s", directory);
    return 0;
}
