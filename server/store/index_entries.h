/* The stored voice index: an encrypted entry for each voiceprint of a model with a network. The
 * store sees an entry as opaque bytes.
 *
 * Entries are grouped in blocks, each of one tenant and model. Every change gives its block a new
 * random version, so a copy in memory is current exactly when the versions agree, whichever daemon
 * wrote last and whatever backup was restored. Changes need the tenant's lock. */
#pragma once

#include "server/store/db.h"

enum {
    INDEX_BLOCK_ENTRIES = 1024
};

typedef struct {
    int64_t number; /* positive, and unique in the store */
    int64_t version;
    const char *model;
} BlockRecord;

typedef struct {
    const char *id;
    int64_t revision; /* of its voiceprint */
    Span entry;       /* no bytes if it is damaged */
} EntryRecord;

/* For a speaker who has none. */
MUST_CHECK bool index_entry_add(Db *db, const char *model, const EntryRecord *record, Error *error);

/* Does nothing if there is none. */
MUST_CHECK bool index_entry_delete(Db *db, const char *id, Error *error);

MUST_CHECK bool index_entries_count(Db *db, TenantId tenant, const char *model, int64_t *count,
                                    Error *error);

/* A block's entries as they are now, which may be later than its version. */
MUST_CHECK EntryRecord *index_entries_read(Db *db, const BlockRecord *block, size_t *count,
                                           Error *error);

/* In order, the blocks whose numbers follow `after`: of one tenant and model, or of all. */
MUST_CHECK BlockRecord *index_blocks_list(Db *db, TenantId tenant, const char *model, int64_t after,
                                          size_t limit, size_t *count, Error *error);
MUST_CHECK BlockRecord *index_blocks_list_all(Db *db, int64_t after, size_t limit, size_t *count,
                                              Error *error);
