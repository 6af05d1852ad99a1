/* Ranks many voiceprints from a small part of each. An index entry is the network's embedding in
 * four bits a value, with its S-norm statistics. Its score is the network's share of call_match,
 * which is enough to choose the few voiceprints that are worth scoring in full. The GMM has no such
 * part, so only a model with a network has entries. */
#pragma once

#include "models/engine/call.h"

typedef struct IndexTable IndexTable;

/* Writes a voiceprint's entry in its stored form. */
MUST_CHECK bool index_entry_write(const Model *model, const Voiceprint *voiceprint, Writer *entry,
                                  Error *error);

/* It has room for `capacity` entries, and keeps no reference to the model. */
MUST_CHECK IndexTable *index_table_new(const Model *model, size_t capacity, Error *error);

/* Wipes it. Takes NULL. */
void index_table_free(IndexTable *table);

MUST_CHECK bool index_table_add(IndexTable *table, Span entry, Error *error);

/* Gives a score for each entry, in the order added. The call is of the table's model. If it
 * cannot be scored, they are all 0. */
void index_table_score(const IndexTable *table, const Call *call, float *scores);
