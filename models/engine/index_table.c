#include "models/engine/index_table.h"

#include <assert.h>
#include <string.h>

#include "common/base/memory.h"
#include "models/decision/decide.h"
#include "models/engine/call_state.h"
#include "models/engine/model_parts.h"
#include "models/evidence/network/scorer.h"

_Static_assert(EMBEDDING_MAX % NIBBLE_UNIT == 0, "an embedding has room for a row's padding");

struct IndexTable {
    NibbleMatrix embeddings;
    size_t count;
    Neighbourhood neighbourhoods[];
};

static size_t row_width(const Model *model)
{
    return ROUND_UP(network_scorer_summary(model->scorer_parameters).dimensions,
                    (size_t)NIBBLE_UNIT);
}

bool index_entry_write(const Model *model, const Voiceprint *voiceprint, Writer *entry,
                       Error *error)
{
    Embedding embedding;
    const Neighbourhood around =
        network_scorer_voice(model->scorer_parameters, voiceprint_view(voiceprint), &embedding);
    uint8_t nibbles[EMBEDDING_MAX / 2];
    NibbleMatrix row = {NULL, 1, row_width(model), &(float){0}, nibbles};
    nibble_matrix_set(&row, 0, embedding.values);
    write_floats(entry, (const float[]){around.mean, around.deviation}, 2);
    nibble_matrix_write(&row, entry);
    return writer_check(entry, error);
}

IndexTable *index_table_new(const Model *model, size_t capacity, Error *error)
{
    IndexTable *table = memory_new(1, sizeof *table + capacity * sizeof(Neighbourhood), error);
    if (table && !nibble_matrix_init(&table->embeddings, capacity, row_width(model), error)) {
        index_table_free(table);
        return NULL;
    }
    return table;
}

void index_table_free(IndexTable *table)
{
    if (!table)
        return;
    if (table->embeddings.values)
        explicit_bzero(table->embeddings.values,
                       table->embeddings.rows * table->embeddings.width / 2);
    nibble_matrix_destroy(&table->embeddings);
    free(table);
}

bool index_table_add(IndexTable *table, Span entry, Error *error)
{
    const NibbleMatrix *all = &table->embeddings;
    assert(table->count < all->rows);
    Reader reader = {.rest = entry};
    Neighbourhood *around = &table->neighbourhoods[table->count];
    read_floats(&reader, &around->mean, 1, -2, 2);
    read_floats(&reader, &around->deviation, 1, NEIGHBOURS_LEAST_DEVIATION, 2);
    nibble_matrix_read(&(NibbleMatrix){NULL, 1, all->width, all->scales + table->count,
                                       all->values + table->count * all->width / 2},
                       &reader);
    if (!reader_finish(&reader, error))
        return error_wrap(error, "an index entry cannot be used");
    table->count++;
    return true;
}

void index_table_score(const IndexTable *table, const Call *call, float *scores)
{
    if (!evidence_is_scorable(&call->feed.evidence)) {
        memset(scores, 0, table->count * sizeof *scores);
        return;
    }
    VoicePoint point = *network_scorer_point(analysers_scorer_state(&call->feed.analysers));
    nibble_matrix_dots(&table->embeddings, NULL, table->count, (Probe){point.values, point.scale},
                       scores);
    for (size_t i = 0; i < table->count; i++)
        scores[i] =
            (float)back_end_normalise(scores[i], point.neighbourhood, table->neighbourhoods[i]);
}
