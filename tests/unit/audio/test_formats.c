/* Every format gives the samples of the recording that it was made from. */
#include "tests/unit/unit.h"

#include <sndfile.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

#include "common/base/file.h"
#include "common/base/memory.h"
#include "tests/unit/audio/recordings.h"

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
    shell("sox in.wav s.ogg && printf 'TAG%%125s' | cat s.ogg - > tagged.ogg");
    assert_same(must_read("s.ogg", NULL), must_read("tagged.ogg", NULL));
}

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

/* As libgcrypt's does, in a container that may not lock memory. */
static void a_warning_from_a_library_of_ffmpeg_is_not_damage(void **state)
{
    (void)state;
    shell(FFMPEG "-c:a flac warned.oga && cd without-ffmpeg && "
                 "printf '#!/bin/sh\\necho Warning >&2\\nexec %%s \"$@\"' $(command -v ffmpeg) "
                 "> ffmpeg && chmod +x ffmpeg");
    hide_ffmpeg(true);
    const Audio audio = must_read("warned.oga", NULL);
    hide_ffmpeg(false);
    shell("rm without-ffmpeg/ffmpeg");
    assert_same(audio, must_read("in.wav", NULL));
}

static void padded_samples_read_alike_from_a_pipe(void **state)
{
    (void)state;
    shell("sox in.wav -b 32 -t wavpcm s.wav");
    patch("s.wav", "fmt ", 22, 24, 2);
    check_variant("s.wav", 150, 0);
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
        cmocka_unit_test(a_warning_from_a_library_of_ffmpeg_is_not_damage),
        cmocka_unit_test(padded_samples_read_alike_from_a_pipe),
    };
    return cmocka_run_group_tests(tests, set_up, tear_down);
}
