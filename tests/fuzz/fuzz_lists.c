/* Lists of recordings, trials and scores; and, where form feeds divide the input, the files of a
 * Kaldi data directory. */
#include <string.h>
#include <sys/stat.h>

#include "common/base/memory.h"
#include "models/train/corpus/trials.h"
#include "models/train/eval/report.h"
#include "tests/fuzz/fuzz.h"

static Corpus *enrolled;

int LLVMFuzzerInitialize(int *argc, char ***argv)
{
    const char list[] = "id\tpath\na\tspeech.raw\nb\tspeech.raw\n";
    fuzz_write("list", (Span){(const uint8_t *)list, strlen(list)});
    insist((enrolled = corpus_read("list", &(Error){0})));
    mkdir("kaldi", 0700);
    return 0;
}

static void read_corpus(const char *path)
{
    Corpus *corpus = corpus_read(path, &(Error){0});
    for (size_t i = 0; corpus && i < corpus->recording_count; i++) {
        const Speaker *speaker = &corpus->speakers[corpus->recordings[i].speaker];
        insist(*speaker->id && i - speaker->first_recording < speaker->recording_count);
    }
    corpus_free(corpus);
}

static void read_kaldi(Span rest)
{
    const char *const names[] = {"kaldi/wav.scp", "kaldi/utt2spk", "kaldi/spk2gender",
                                 "kaldi/segments"};
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        const uint8_t *end = memchr(rest.bytes, '\f', rest.size);
        const size_t size = end ? (size_t)(end - rest.bytes) : rest.size;
        remove(names[i]);
        if (size)
            fuzz_write(names[i], (Span){rest.bytes, size});
        rest = (Span){rest.bytes + size + !!end, rest.size - size - !!end};
    }
    read_corpus("kaldi");
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    Error error;
    Report report;
    if (memchr(data, '\f', size))
        read_kaldi((Span){data, size});
    fuzz_write("list", (Span){data, size});
    read_corpus("list");
    trials_free(trials_read("list", enrolled, &error));
    if (report_make("list", "scores", "score", 3, &report, &error))
        json_decref(report_json(&report));
    report_clear(&report);
    return 0;
}
