#include <sndfile.h>
#include <stdio.h>
#include <unistd.h>

#include "common/base/memory.h"
#include "models/train/corpus/trials.h"
#include "tests/unit/tools/scratch.h"

static Corpus *read_corpus(const char *path)
{
    Error error = {""};
    Corpus *corpus = corpus_read(path, &error);
    assert_string_equal(error.message, "");
    require(corpus);
    return corpus;
}

/* `expected` has each speaker as "id sex: path/session ...;". */
static void assert_corpus(const char *path, const char *expected)
{
    Corpus *corpus = read_corpus(path);
    char text[1024];
    int used = 0;
    for (size_t s = 0; s < corpus->speaker_count; s++) {
        const Speaker *speaker = &corpus->speakers[s];
        used += sprintf(text + used, "%s %c:", speaker->id, "?fm"[speaker->sex]);
        for (size_t i = 0; i < speaker->recording_count; i++) {
            const Recording *recording = &corpus->recordings[speaker->first_recording + i];
            assert_int_equal(recording->speaker, s);
            used += sprintf(text + used, " %s/%zu", recording->path, recording->session);
        }
        used += sprintf(text + used, ";");
    }
    assert_string_equal(text, expected);
    corpus_free(corpus);
}

static void assert_refused(const char *path, const char *cause)
{
    Error error;
    assert_null(corpus_read(path, &error));
    assert_contains(error.message, cause);
}

/* Three seconds, in which sample i is i. */
static void write_ramp(const char *path)
{
    SF_INFO info = {.samplerate = 8000, .channels = 1, .format = SF_FORMAT_WAV | SF_FORMAT_PCM_16};
    SNDFILE *file = sf_open(path, SFM_WRITE, &info);
    require(file);
    for (short i = 0; i < 24000; i++)
        sf_write_short(file, &i, 1);
    sf_close(file);
}

static void a_list_is_grouped_by_speaker(void **state)
{
    (void)state;
    const char *files[] = {"d/a", "d/b", "d/c", "d/e"};
    for (size_t i = 0; i < COUNT_OF(files); i++)
        scratch_write(files[i], "");
    scratch_write("d/list", "id,path,session,gender\nbob,a,May,\nann,b,,Female\nbob,b,June,M\n"
                            "bob,c,May,\nann,e,,\nann,b,,f\n");
    assert_corpus("d/list", "bob m: d/a/0 d/b/1 d/c/0;ann f: d/b/0 d/e/1;");
}

static void a_bad_list_is_refused_by_line(void **state)
{
    (void)state;
    const char *cases[][2] = {
        {"id,path\nann,a\nann,gone\n", "list:3: gone: No such file"},
        {"id,path\nann,.\n", "list:2: .: a folder"},
        {"id,path,sex\nann,a,f\nann,a,m\n", "list:3: 'ann' is listed as both f and m"},
        {"id,path,gender\nann,a,2\n", "list:2: the gender must be"},
        {"id,path,channel\nann,a,0\n", "list:2: the channel must be"},
        {"id,path\n\"a\tb\",a\n", "has a control character"},
    };
    scratch_write("a", "");
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        scratch_write("list", cases[i][0]);
        assert_refused("list", cases[i][1]);
    }
}

static void a_tree_has_a_session_for_each_subfolder(void **state)
{
    (void)state;
    const char *files[] = {"t/bob/2/x/c.flac", "t/bob/1/b.WAV", "t/bob/1/a.wav",
                           "t/ann/a.opus",     "t/ann/b.opus",  "t/ann/._a.opus",
                           "t/.git/x/a.wav",   "t/README",      "t/bob/1/notes.txt"};
    for (size_t i = 0; i < COUNT_OF(files); i++)
        scratch_write(files[i], "");
    assert_int_equal(symlink("..", "t/bob/loop"), 0);
    assert_corpus("t", "ann ?: t/ann/a.opus/0 t/ann/b.opus/1;"
                       "bob ?: t/bob/1/a.wav/0 t/bob/1/b.WAV/0 t/bob/2/x/c.flac/1;");
    assert_refused("t/ann", "t/ann/a.opus: not in a speaker's folder");
    scratch_write("empty/a/notes.txt", "");
    assert_refused("empty", "holds neither");
}

static void a_kaldi_directory_reads(void **state)
{
    (void)state;
    scratch_write("one two.wav", "");
    scratch_write("k/own.wav", "");
    scratch_write("k/wav.scp", "u1  one two.wav \r\n\nu2\town.wav\r\nu3 own.wav");
    scratch_write("k/utt2spk", "u1 ann\nu2 bob\nu3 ann\n");
    scratch_write("k/spk2gender", "ann f\n");
    assert_corpus("k", "ann f: one two.wav/0 k/own.wav/1;bob ?: k/own.wav/0;");
    scratch_write("k/utt2spk", "u1 ann\nu4 bob\n");
    assert_refused("k", "k/wav.scp: has no line for 'u4'");
    scratch_write("k/utt2spk", "u1 ann\nu1 bob\n");
    assert_refused("k", "k/utt2spk:2: 'u1' is listed twice");
}

static void a_kaldi_command_is_named_and_not_run(void **state)
{
    (void)state;
    scratch_write("k/wav.scp", "u1 touch ran |\n");
    scratch_write("k/utt2spk", "u1 ann\n");
    assert_refused("k", "k/wav.scp:1: commands are never run");
    assert_refused("k", "touch ran |");
    assert_int_not_equal(access("ran", F_OK), 0);
}

static void kaldi_segments_are_joined_in_order(void **state)
{
    (void)state;
    write_ramp("call.wav");
    scratch_write("k/wav.scp", "call call.wav\n");
    scratch_write("k/utt2spk", "u1 ann\nu2 ann\nu3 ann\nu4 bob\n");
    scratch_write("k/segments", "u1 call 2.5 -1\nu2 call 0.5 1\nu3 call 0.75 1.5\nu4 call 4 5\n");
    Corpus *corpus = read_corpus("k");
    assert_int_equal(corpus->recording_count, 2);
    Audio audio;
    Error error;
    require(recording_read(&corpus->recordings[0], &audio, &error));
    assert_int_equal(audio.count, 12000);
    for (size_t i = 0; i < audio.count; i++)
        assert_int_equal(audio.samples[i], i < 8000 ? 4000 + i : 12000 + i);
    free(audio.samples);
    assert_false(recording_read(&corpus->recordings[1], &audio, &error));
    assert_contains(error.message, "a segment starts at 4 s, but the audio ends at 3 s");
    corpus_free(corpus);
    scratch_write("k/segments", "u1 call 2 1\n");
    assert_refused("k", "k/segments:1: expected a recording, a start and a later end");
}

static void trials_are_indexed_by_recording(void **state)
{
    (void)state;
    scratch_write("d/a", "");
    scratch_write("d/b", "");
    scratch_write("d/enroll", "id\tpath\nann\ta\nbob\tb\n");
    scratch_write("d/trials",
                  "id,path,label,channel\nbob,b,Target,\nann,a,,\nann,b,nontarget,\nann,b,,2\n");
    Corpus *corpus = read_corpus("d/enroll");
    Error error;
    TrialList *list = trials_read("d/trials", corpus, &error);
    require(list && list->trial_count == 4 && list->test_count == 3);
    assert_string_equal(list->tests[0].name, "b");
    assert_string_equal(list->tests[0].recording.path, "d/b");
    assert_int_equal(list->tests[0].trial_count, 2);
    assert_int_equal(list->tests[0].trials[1], 2);
    assert_int_equal(list->tests[2].recording.part.channel, 2);
    assert_int_equal(list->trials[0].speaker, 1);
    const char *labels[] = {"target", "", "nontarget", ""};
    for (size_t i = 0; i < COUNT_OF(labels); i++)
        assert_string_equal(label_name(list->trials[i].label), labels[i]);
    trials_free(list);
    scratch_write("d/trials", "id,path\nann,a\neve,a\n");
    assert_null(trials_read("d/trials", corpus, &error));
    assert_contains(error.message, "d/trials:3: 'eve' is not in the enrollment list");
    corpus_free(corpus);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        scratch_test(a_list_is_grouped_by_speaker),
        scratch_test(a_bad_list_is_refused_by_line),
        scratch_test(a_tree_has_a_session_for_each_subfolder),
        scratch_test(a_kaldi_directory_reads),
        scratch_test(a_kaldi_command_is_named_and_not_run),
        scratch_test(kaldi_segments_are_joined_in_order),
        scratch_test(trials_are_indexed_by_recording),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
