/* Notices a write-ahead log that was lost after a crash, which SQLite takes for an empty one. A
 * file beside the database holds the number of the latest audit row committed, until the log has
 * been checkpointed at a clean stop. It is not synced, so after a power cut it may be behind, but
 * never ahead. */
#pragma once

#include "server/store/state_dir.h"

/* Start it zeroed. */
typedef struct {
    bool is_open;
    int fd;
    Path path;
} SqliteMark;

/* `audited` is the database's latest audit row. Fails if the file names a later one. */
MUST_CHECK bool sqlite_mark_open(SqliteMark *mark, const Config *config, int64_t audited,
                                 Error *error);

/* After a commit. */
void sqlite_mark_set(const SqliteMark *mark, int64_t audited);

/* After the database is closed. */
void sqlite_mark_close(SqliteMark *mark, bool log_is_needed);
