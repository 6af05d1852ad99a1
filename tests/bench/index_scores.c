/* Enrolls the first COUNT files. For each of the others it prints a line with two scores against
 * each of those: the index entry's, and the whole voiceprint's. The line is empty if it has none.
 *
 *     index_scores MODEL COUNT FILE... */
#include <math.h>
#include <stdio.h>

#include "common/audio/file.h"
#include "common/base/memory.h"
#include "models/engine/index_table.h"

enum {
    MOST_ENROLLED = 1000
};

typedef struct {
    Model *model;
    IndexTable *table;
    size_t count;
    Voiceprint *voiceprints[MOST_ENROLLED];
} Bank;

static bool enroll(Bank *bank, const Call *call, Error *error)
{
    Writer entry = {0};
    Voiceprint *voiceprint = bank->voiceprints[bank->count++] = call_voiceprint(call, NULL, error);
    const bool added = voiceprint && index_entry_write(bank->model, voiceprint, &entry, error) &&
                       index_table_add(bank->table, writer_span(&entry), error);
    free(entry.bytes);
    return added;
}

static void print_scores(const Bank *bank, const Call *call)
{
    float scores[MOST_ENROLLED];
    index_table_score(bank->table, call, scores);
    for (size_t i = 0; i < bank->count && isfinite(call_match(call, bank->voiceprints[i])); i++)
        printf("%g %g ", scores[i], call_match(call, bank->voiceprints[i]));
    putchar('\n');
}

static bool take_file(Bank *bank, const char *path, bool enrolls, Error *error)
{
    Audio audio = {0};
    const CallOptions options = {.will_enroll = enrolls, .will_match = true};
    Call *call =
        audio_read(path, NULL, &audio, error) ? call_new(bank->model, &options, error) : NULL;
    for (size_t used = 0; call && used < audio.count;)
        used += call_push(call, audio.samples + used, NULL, audio.count - used);
    if (call)
        call_finish(call);
    if (call && !enrolls)
        print_scores(bank, call);
    const bool taken = call && (!enrolls || enroll(bank, call, error));
    call_free(call);
    free(audio.samples);
    return taken;
}

int main(int argc, char **argv)
{
    Error error = {"usage: index_scores MODEL_WITH_NETWORK COUNT FILE..."};
    const size_t count = argc > 3 ? strtoul(argv[2], NULL, 10) : 0;
    Bank bank = {.model = count && count <= MOST_ENROLLED ? model_load(argv[1], &error) : NULL};
    bool done = bank.model && model_has_network(bank.model) &&
                (bank.table = index_table_new(bank.model, count, &error));
    for (int i = 3; done && i < argc; i++)
        done = take_file(&bank, argv[i], bank.count < count, &error);
    if (!done)
        fprintf(stderr, "%s\n", error.message);
    while (bank.count)
        voiceprint_free(bank.voiceprints[--bank.count]);
    index_table_free(bank.table);
    model_free(bank.model);
    return done ? 0 : 2;
}
