/* Variants of one recording, made by sox, ffmpeg and libsndfile in a temporary directory. */
#include "tests/unit/unit.h"

#include <sndfile.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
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
    if (audio_read(path, options, &audio, &error))
        fail_msg("%s is read, not refused with '%s'", path, words);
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

/* ffmpeg's count of samples at 8 kHz. `before` describes a file that it cannot recognise. */
static size_t count_by_ffmpeg(const char *before, const char *path)
{
    struct stat status;
    shell("ffmpeg -nostdin -v fatal -y %s -i %s -ar 8000 -ac 1 -f u8 count", before, path);
    require(stat("count", &status) == 0);
    return status.st_size;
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

/* Within 30 ms, as decoders differ over a codec's last frame. */
static void check_length(const char *before, const char *path)
{
    const size_t expected = count_by_ffmpeg(before, path);
    const Audio audio = must_read(path, NULL);
    if (expected < original.count * 3 / 4 || labs((long)(audio.count - expected)) > 240)
        fail_msg("%s has %zu samples, and %zu by ffmpeg", path, audio.count, expected);
    free(audio.samples);
}

static void hide_ffmpeg(bool hidden)
{
    static char path[4096];
    if (hidden)
        snprintf(path, sizeof path, "%s", getenv("PATH"));
    setenv("PATH", hidden ? "without-ffmpeg" : path, 1);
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
        {"-e gsm", "gsm.wav", 10, 320},
        {"-e ima-adpcm", "ima.wav", 15, 505},
        {"-e ms-adpcm", "ms.wav", 15, 500},
        {"", "bare.gsm", 10, 160},
        {"", "pcm.sph", 150, 0},
        {"-e u-law", "ulaw.sph", 30, 0},
        {"", "pcm.au", 150, 0},
        {"-e u-law", "ulaw.au", 30, 0},
        {"", "a.flac", 150, 0},
        {"", "a.aiff", 150, 0},
        {"-B", "big-endian.wav", 150, 0},
        {"", "a.ogg", 10, 0},
        {"-C 32", "a.mp3", 10, 2400},
        {"-r 44100 -c 2", "cd.mp3", 10, 2400},
        {"-r 11025", "11.wav", 15, 1},
        {"-r 16000", "16.wav", 30, 1},
        {"-r 44100 -c 2", "cd.wav", 15, 1},
        {"-r 48000", "48.flac", 30, 1},
        {"-r 16000 -c 2 -e ima-adpcm", "twins.wav", 15, 505},
        {"-c 2 -e a-law", "twins-alaw.wav", 30, 0},
    };
    for (size_t i = 0; i < COUNT_OF(variants); i++) {
        shell("sox -R in.wav %s %s", variants[i].options, variants[i].path);
        check_length("", variants[i].path);
        hide_ffmpeg(true);
        check_variant(variants[i].path, variants[i].least_db, variants[i].most_padding);
        hide_ffmpeg(false);
    }
    write_sndfile("a.opus", SF_FORMAT_OGG | SF_FORMAT_OPUS, 1.0f / 32768, 0);
    check_variant("a.opus", 5, 0);
    check_length("", "a.opus");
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

#define FFMPEG "ffmpeg -nostdin -v error -y -i in.wav "

static void mp3_is_read_whole_without_ffmpeg(void **state)
{
    (void)state;
    shell(FFMPEG "-ar 44100 -q:a 2 -f mp3 - -t 1 head.mp3 -ss 1 -ar 16000 -ac 2 tail.mp3 "
                 "-c:a mp3 mp3.wav | cat > piped.mp3 && cat head.mp3 tail.mp3 > joined.mp3 && "
                 "head -c 3000 /dev/zero > zeros && cat zeros piped.mp3 zeros > padded.mp3");
    const char *paths[] = {"piped.mp3", "padded.mp3", "mp3.wav", "joined.mp3"};
    for (size_t i = 0; i < COUNT_OF(paths); i++) {
        if (i < 3) /* ffmpeg trims only the start of the first part of a joined file */
            check_length("", paths[i]);
        hide_ffmpeg(true);
        check_variant(paths[i], i < 3 ? 10 : 0, 3600);
        hide_ffmpeg(false);
    }
}

static void asterisk_formats_are_read_by_their_extensions(void **state)
{
    (void)state;
    static const char *const formats[][3] = {
        {"a.ulaw", "-f mulaw", "-f mulaw -ar 8000"},
        {"a.ALAW", "-f alaw", "-f alaw -ar 8000"},
        {"a.sln", "-f s16le", "-f s16le -ar 8000"},
        {"a.sln16", "-f s16le -ar 16000", "-f s16le -ar 16000"},
        {"a.sln44", "-f s16le -ar 44100", "-f s16le -ar 44100"},
        {"a.g722", "-ar 16000", ""},
        {"a.g723", "-f g723_1", "-f g723_1"},
        {"a.g726-24", "-f g726le -code_size 3", "-f g726le -code_size 3"},
    };
    for (size_t i = 0; i < COUNT_OF(formats); i++) {
        shell(FFMPEG "%s %s", formats[i][1], formats[i][0]);
        check_length(formats[i][2], formats[i][0]);
    }
    assert_same(must_read("a.sln16", NULL), must_read("a.sln16", &(AudioOptions){.raw = true}));
    shell("sox in.wav a.vox && cp in.wav header.ulaw");
    const Audio vox = must_read("a.vox", NULL);
    assert_true(vox.count == original.count && fidelity_db(&vox, 0) > 10);
    free(vox.samples);
    check_variant("header.ulaw", 150, 0);
}

static void ffmpeg_reads_the_rest(void **state)
{
    (void)state;
    shell(FFMPEG
          "a.m4a a.webm -c:a flac a.oga a.wma a.w64 -c:a g722 -ar 16000 g722.wav "
          "-output_ts_offset -0.5 -avoid_negative_ts disabled early.opus && sox in.wav a.amr-nb");
    /* No G.729 encoder is at hand, but any ten bytes are a frame. */
    shell("tail -c 1950 in.wav > a.g729 && head -c 44 in.wav | cat - a.g729 > g729.wav");
    patch("g729.wav", "fmt ", 8, 0x0083, 2);
    patch("g729.wav", "fmt ", 20, 10, 4);
    patch("g729.wav", "data", 4, 1950, 4);
    const char *paths[] = {"a.webm",     "a.oga",    "a.wma",  "a.w64",    "g722.wav",
                           "early.opus", "a.amr-nb", "a.g729", "g729.wav", "a.m4a"};
    for (size_t i = 0; i < COUNT_OF(paths); i++)
        check_length("", paths[i]);
    check_variant("a.m4a", 5, 1024); /* its index is at its end, so a pipe must be kept */
    shell("cp g729.wav annex.wav && cp -- a.oga '-i http:a b'");
    patch("annex.wav", "fmt ", 8, 0x0133, 2);
    assert_same(must_read("annex.wav", NULL), must_read("g729.wav", NULL));
    assert_same(must_read("-i http:a b", NULL), must_read("in.wav", NULL));
    hide_ffmpeg(true);
    assert_refused("a.m4a", NULL, "install ffmpeg");
    hide_ffmpeg(false);
}

static void nothing_is_cut_short_in_silence(void **state)
{
    (void)state;
    static const char *const cases[][2] = {
        {"hole a.flac", "damaged"},
        {"head -c 9000 a.flac", "damaged"},
        {"sox in.wav long.ogg repeat 9; hole long.ogg", "damaged"},
        {"hole piped.mp3", "damaged"},
        {"hole a.oga", "damaged"},
        {"head -c 9000 a.webm", "damaged"},
        {"cat in.wav in.wav", "joined"},
        {"cat a.opus a.opus", "joined"},
        {FFMPEG "-map 0 -map 0 -f matroska -", "exactly one stream"},
        {"printf 'ffconcat version 1.0\\nfile in.wav\\n'", "not on whitelist"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        char path[32];
        snprintf(path, sizeof path, "bad-%zu", i);
        shell("hole() { half=$(($(wc -c < $1) * 2 / 3)); head -c $half $1; head -c 1000 /dev/zero; "
              "tail -c +$((half + 1001)) $1; }; %s > %s",
              cases[i][0], path);
        assert_refused(path, NULL, cases[i][1]);
    }
}

static void padded_samples_read_alike_from_a_pipe(void **state)
{
    (void)state;
    shell("sox in.wav -b 32 -t wavpcm s.wav");
    patch("s.wav", "fmt ", 22, 24, 2);
    check_variant("s.wav", 150, 0);
}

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
    hide_ffmpeg(true);
    for (size_t i = 0; i < COUNT_OF(paths); i++)
        if (!parallel_for(2, 150, read_damaged, paths[i], &error))
            fail_msg("%s: %s", paths[i], error.message);
    hide_ffmpeg(false);
}

static int set_up(void **state)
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
        cmocka_unit_test(mp3_is_read_whole_without_ffmpeg),
        cmocka_unit_test(asterisk_formats_are_read_by_their_extensions),
        cmocka_unit_test(ffmpeg_reads_the_rest),
        cmocka_unit_test(nothing_is_cut_short_in_silence),
        cmocka_unit_test(padded_samples_read_alike_from_a_pipe),
        cmocka_unit_test(a_part_of_a_call_has_both_legs_aligned),
        cmocka_unit_test(call_legs_are_never_mixed),
        cmocka_unit_test(floats_are_scaled_or_refused),
        cmocka_unit_test(what_cannot_be_read_is_named),
        cmocka_unit_test(a_live_pipe_gives_what_has_arrived),
        cmocka_unit_test(damaged_headers_read_or_fail_by_name_on_any_thread),
    };
    return cmocka_run_group_tests(tests, set_up, tear_down);
}
