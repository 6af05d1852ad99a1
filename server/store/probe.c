#include "server/store/probe.h"

enum {
    SMALL_BYTES = 16,
    LARGE_BYTES = 256 << 10 /* more than an enrollment writes */
};

/* A nearly full disk takes a small write, so after any lost transaction only a large one will do.
 * The filler is random, since PostgreSQL would compress anything else. */
bool probe_write(Db *db, Error *error)
{
    const size_t size = db->sql.lost_transaction ? LARGE_BYTES : SMALL_BYTES;
    uint8_t *filler = arena_take(&db->sql.arena, size, 1, error);
    int64_t id;
    db->sql.lost_transaction = false;
    return filler && crypto_random(filler, size, error) && crypto_unique(&id, error) &&
           sql_run(&db->sql, "INSERT INTO probes VALUES ($1, $2)",
                   ARGS(INT(id), BLOB(((Span){filler, size}))), error) &&
           sql_run(&db->sql, "DELETE FROM probes WHERE id = $1", ARGS(INT(id)), error);
}
