/* Variants of one recording, made by sox and libsndfile in a temporary directory. */
#include "tests/unit/unit.h"

#include <sndfile.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "common/audio/file.h"
#include "common/audio/reader.h"
#include "common/base/file.h"
#include "common/base/memory.h"
#include "common/base/parallel.h"
#include "common/base/rng.h"

#define SOUNDS "/usr/share/asterisk/sounds/"

static char directory[] = "/tmp/timbre-audio-XXXXXX";
static Audio original;

static void __attribute__((format(printf, 1, 2))) shell(const char *format, ...)
{
    char command[1024];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(command, sizeof command, format, arguments);
    va_end(arguments);
    assert_int_equal(system(command), 0);
}

static Audio must_read(const char *path, const AudioOptions *options)
{
    Audio audio;
    Error error;
    if (!audio_read(path, options, &audio, &error))
        fail_msg("%s", error.message);
    return audio;
}

/* Frees both. */
static void assert_same(Audio a, Audio b)
{
    assert_int_equal(a.count, b.count);
    assert_memory_equal(a.samples, b.samples, a.count * sizeof *a.samples);
    free(a.samples);
    free(b.samples);
}

static Audio read_piped(const char *path, const AudioOptions *options)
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

static void assert_refused(const char *path, const AudioOptions *options, const char *words)
{
    Audio audio;
    Error error;
    assert_false(audio_read(path, options, &audio, &error));
    if (strncmp(error.message, path, strlen(path)) != 0 || !strstr(error.message, words))
        fail_msg("'%s' lacks '%s'", error.message, words);
}

/* The best signal-to-noise ratio against the original, over delays up to `most_delay`. */
static double fidelity_db(const Audio *audio, size_t most_delay)
{
    double best = -INFINITY;
    for (size_t delay = 0; delay <= most_delay; delay++) {
        double signal = 0, noise = 1e-9;
        for (size_t i = 0; i < original.count && i + delay < audio->count; i++) {
            const double difference = original.samples[i] - audio->samples[i + delay];
            signal += (double)original.samples[i] * original.samples[i];
            noise += difference * difference;
        }
        best = fmax(best, 10 * log10(signal / noise));
    }
    return best;
}

static void check_variant(const char *path, double least_db, size_t most_padding)
{
    const Audio audio = must_read(path, NULL);
    assert_in_range(audio.count, original.count - 1, original.count + most_padding);
    const double db = fidelity_db(&audio, strstr(path, "mp3") ? 1200 : 0);
    if (db < least_db)
        fail_msg("%s comes through at %.1f dB", path, db);
    assert_same(audio, read_piped(path, NULL));
}

static void patch(const char *path, const char *marker, size_t offset, uint32_t value, size_t size)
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

/* The original, times `gain`, with `last` as its last sample. */
static void write_sndfile(const char *path, int format, float gain, float last)
{
    SF_INFO info = {.samplerate = 8000, .channels = 1, .format = format};
    SNDFILE *file = sf_open(path, SFM_WRITE, &info);
    require(file);
    for (size_t i = 0; i < original.count; i++)
        sf_write_float(file, &(float){i + 1 < original.count ? original.samples[i] * gain : last},
                       1);
    sf_close(file);
}

static void what_recorders_save_reads_from_a_path_and_a_pipe(void **state)
{
    (void)state;
    static const struct {
        const char *options, *path;
        double least_db;
        size_t most_padding;
    } variants[] = {
        {"-b 24", "24.wav", 150, 0},
        {"-b 32", "32.wav", 150, 0},
        {"-e float -b 32", "float.wav", 150, 0},
        {"-b 8", "8.wav", 20, 0},
        {"-e u-law", "ulaw.wav", 30, 0},
        {"-e a-law", "alaw.wav", 30, 0},
        {"-e gsm", "gsm.wav", 10, 0},
        {"-e ima-adpcm", "ima.wav", 15, 0},
        {"-e ms-adpcm", "ms.wav", 15, 0},
        {"", "bare.gsm", 10, 160},
        {"", "pcm.sph", 150, 0},
        {"-e u-law", "ulaw.sph", 30, 0},
        {"", "pcm.au", 150, 0},
        {"-e u-law", "ulaw.au", 30, 0},
        {"", "a.flac", 150, 0},
        {"", "a.aiff", 150, 0},
        {"", "a.ogg", 10, 0},
        {"-C 32", "a.mp3", 10, 2400},
        {"-r 44100 -c 2", "cd.mp3", 10, 2400},
        {"-r 11025", "11.wav", 15, 1},
        {"-r 16000", "16.wav", 30, 1},
        {"-r 44100 -c 2", "cd.wav", 15, 1},
        {"-r 48000", "48.flac", 30, 1},
        {"-r 16000 -c 2 -e ima-adpcm", "twins.wav", 15, 1},
        {"-c 2 -e a-law", "twins-alaw.wav", 30, 0},
    };
    for (size_t i = 0; i < COUNT_OF(variants); i++) {
        shell("sox -R in.wav %s %s", variants[i].options, variants[i].path);
        check_variant(variants[i].path, variants[i].least_db, variants[i].most_padding);
    }
    write_sndfile("a.opus", SF_FORMAT_OGG | SF_FORMAT_OPUS, 1.0f / 32768, 0);
    check_variant("a.opus", 5, 0);
    write_sndfile("g721.wav", SF_FORMAT_WAV | SF_FORMAT_G721_32, 1.0f / 32768, 0);
    check_variant("g721.wav", 15, 120);
    write_sndfile("g723.au", SF_FORMAT_AU | SF_FORMAT_G723_24, 1.0f / 32768, 0);
    check_variant("g723.au", 10, 120);
}

static void files_give_the_samples_that_a_stream_would(void **state)
{
    (void)state;
    static const struct {
        const char *sox;
        Encoding encoding;
        uint32_t rate_hz;
    } streams[] = {
        {"-e signed -b 16 -r 8000", ENCODING_S16LE, 8000},
        {"-e u-law -b 8 -r 8000", ENCODING_ULAW, 8000},
        {"-e a-law -b 8 -r 8000", ENCODING_ALAW, 8000},
        {"-e signed -b 16 -r 44100", ENCODING_S16LE, 44100},
    };
    for (size_t i = 0; i < COUNT_OF(streams); i++) {
        const AudioOptions *options = &(AudioOptions){
            .raw = true, .encoding = streams[i].encoding, .rate_hz = streams[i].rate_hz};
        shell("sox -R in.wav %s s.wav gain -n -0.5 && sox -D s.wav s.raw", streams[i].sox);
        Error error;
        size_t size;
        uint8_t *raw = file_read("s.raw", 1 << 24, &size, &error);
        Decoder *decoder = decoder_new(options->encoding, options->rate_hz, &error);
        Audio streamed = {calloc(2 * original.count, 2), 0};
        require(raw && decoder && streamed.samples);
        streamed.count = decoder_read(decoder, &(const uint8_t *){raw}, &size, streamed.samples,
                                      2 * original.count);
        for (size_t count; (count = decoder_flush(decoder, streamed.samples + streamed.count, 99));)
            streamed.count += count;
        assert_same(must_read("s.wav", NULL), streamed);
        assert_same(must_read("s.wav", NULL), read_piped("s.raw", options));
        decoder_free(decoder);
        free(raw);
    }
}

static void streaming_headers_and_cut_files_read_to_the_end(void **state)
{
    (void)state;
    const uint32_t lengths[] = {0, 0x7ffff000, 0xffffffff};
    const char *encodings[] = {"signed", "u-law", "gsm", "ima-adpcm"};
    for (size_t e = 0; e < COUNT_OF(encodings); e++)
        for (size_t l = 0; l < COUNT_OF(lengths); l++) {
            shell("sox -R in.wav -e %s s.wav", encodings[e]);
            patch("s.wav", "data", 4, lengths[l], 4);
            patch("s.wav", "RIFF", 4, lengths[l], 4);
            check_variant("s.wav", 10, 505);
        }
    write_sndfile("s.rf64", SF_FORMAT_RF64 | SF_FORMAT_PCM_16, 1.0f / 32768, 0);
    shell("printf 'LIST\\4\\0\\0\\0INFO' | cat s.rf64 - > tail.rf64");
    check_variant("tail.rf64", 30, 0);
    patch("s.rf64", "ds64", 16, 0, 4);
    check_variant("s.rf64", 30, 0);
    shell("sox in.wav s.au");
    patch("s.au", ".snd", 8, 0, 4);
    check_variant("s.au", 150, 0);

    shell("sox in.wav -e gsm s.wav && head -c 2100 s.wav > cut.wav");
    Audio whole = must_read("s.wav", NULL);
    whole.count = 31 * 320;
    assert_same(whole, read_piped("cut.wav", NULL));
}

static void chunks_and_tags_around_the_audio_are_skipped(void **state)
{
    (void)state;
    shell("{ head -c 12 in.wav; printf 'JUNK\\3\\0\\0\\0abc\\0'; tail -c +13 in.wav; "
          "printf 'LIST\\4\\0\\0\\0INFO'; } > s.wav");
    check_variant("s.wav", 150, 0);
    shell("sox in.wav -C 32 s.mp3 && { printf 'ID3\\3\\0\\0\\0\\0\\1\\0'; head -c 128 /dev/zero; "
          "cat s.mp3; } > tagged.mp3 && echo stray > ._");
    assert_same(must_read("s.mp3", NULL), must_read("tagged.mp3", NULL));
}

static void a_chain_of_ogg_streams_is_refused(void **state)
{
    (void)state;
    write_sndfile("a.opus", SF_FORMAT_OGG | SF_FORMAT_OPUS, 1.0f / 32768, 0);
    shell("cat a.opus a.opus > chain.opus");
    assert_refused("chain.opus", NULL, "chain of Ogg streams");
}

static void call_legs_are_never_mixed(void **state)
{
    (void)state;
    shell("sox -D -M other.wav in.wav legs.wav && sox -D in.wav half.wav remix 0 1");
    assert_refused("legs.wav", NULL, "--channel");
    assert_refused("half.wav", NULL, "--channel");
    assert_refused("legs.wav", &(AudioOptions){.channel = 3}, "no channel 3");
    assert_same(must_read("legs.wav", &(AudioOptions){.channel = 2}), must_read("in.wav", NULL));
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
        {"echo some text", "not a known audio format"},
        {"sox in.wav -t ul -", "--raw"},
        {"sox -n -r 8000 -t al - trim 0 1", "--raw"},
        {"printf '#!AMR\\n'", "AMR cannot be read; convert it with: ffmpeg"},
        {"printf '\\0\\0\\0 ftypM4A '", "M4A"},
        {"printf 'NIST_1A\\n 1024\\nsample_coding -s26 pcm,embedded-shorten-v2.00'", "sph2pipe"},
        {"head -c 30 in.wav", "ends before its audio"},
        {"printf 'fLaC and no more'", "damaged"},
        {"sox -V1 in.wav -r 4000 -t wav -", "4000 Hz"},
        {"sox -V1 in.wav -c 40 -t wav - trim 0 0.1", "40 channels"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        shell("%s > bad.vox", cases[i][0]);
        assert_refused("bad.vox", NULL, cases[i][1]);
    }
    shell("cp in.wav s.wav");
    assert_refused("s.wav", &(AudioOptions){.raw = true}, "leave out --raw");
    patch("s.wav", "fmt ", 8, 0x0083, 2);
    assert_refused("s.wav", NULL, "G.729");
    patch("s.wav", "fmt ", 8, 0x0038, 2);
    assert_refused("s.wav", NULL, "NMS ADPCM");
    assert_refused("missing.wav", NULL, "No such file");
    assert_refused(".", NULL, "directory");
}

static void a_live_pipe_gives_what_has_arrived(void **state)
{
    (void)state;
    Error error;
    size_t size, total = 0, count;
    uint8_t *bytes = file_read("in.wav", 1 << 24, &size, &error);
    int ends[2];
    require(bytes && pipe(ends) == 0 && write(ends[1], bytes, 44 + 641) == 44 + 641);
    char path[32];
    snprintf(path, sizeof path, "/dev/fd/%d", ends[0]);
    AudioReader *reader = audio_reader_open(path, NULL, &error);
    require(reader);
    int16_t samples[1000];
    for (; audio_reader_awaited_fd(reader) < 0; total += count)
        require(audio_reader_read(reader, samples + total, 100, &count, &error));
    assert_int_equal(total, 320);
    assert_memory_equal(samples, original.samples, 640);
    close(ends[1]);
    while (!audio_reader_ended(reader))
        require(audio_reader_read(reader, samples, 100, &count, &error) && count == 0);
    audio_reader_close(reader);
    close(ends[0]);
    free(bytes);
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
    for (size_t i = 0; i < COUNT_OF(paths); i++)
        assert_true(parallel_for(2, 150, read_damaged, paths[i], &error));
}

static int set_up(void **state)
{
    (void)state;
    require(mkdtemp(directory) && chdir(directory) == 0);
    /* An odd number of GSM blocks, which libsndfile follows with noise. */
    shell("sox " SOUNDS "en_US_f_Allison/demo-thanks.wav in.wav trim 0 15600s && "
          "sox " SOUNDS "fr_CA_f_June/demo-thanks.wav other.wav trim 0 15600s");
    original = must_read("in.wav", NULL);
    return 0;
}

static int tear_down(void **state)
{
    (void)state;
    free(original.samples);
    shell("rm -r %s", directory);
    return 0;
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(what_recorders_save_reads_from_a_path_and_a_pipe),
        cmocka_unit_test(files_give_the_samples_that_a_stream_would),
        cmocka_unit_test(streaming_headers_and_cut_files_read_to_the_end),
        cmocka_unit_test(chunks_and_tags_around_the_audio_are_skipped),
        cmocka_unit_test(a_chain_of_ogg_streams_is_refused),
        cmocka_unit_test(call_legs_are_never_mixed),
        cmocka_unit_test(floats_are_scaled_or_refused),
        cmocka_unit_test(what_cannot_be_read_is_named),
        cmocka_unit_test(a_live_pipe_gives_what_has_arrived),
        cmocka_unit_test(damaged_headers_read_or_fail_by_name_on_any_thread),
    };
    return cmocka_run_group_tests(tests, set_up, tear_down);
}
