#include "server/store/models.h"

#include <string.h>

#include "server/store/audit.h"
#include "server/store/deployment.h"

static bool save(Db *db, const ModelRecord *model, Span file, Error *error)
{
    return sql_run(&db->sql,
                   "INSERT INTO models VALUES ($1, $2, $3, 0) ON CONFLICT (hash) DO UPDATE SET"
                   " digest = excluded.digest, recipe = excluded.recipe",
                   ARGS(TEXT(model->hash), TEXT(model->digest), TEXT(model->recipe)), error) &&
           sql_run(&db->sql,
                   "INSERT INTO model_files VALUES ($1, $2) ON CONFLICT (hash) DO UPDATE SET"
                   " bytes = excluded.bytes",
                   ARGS(TEXT(model->hash), BLOB(file)), error);
}

static bool make_current(Db *db, const char *hash, const Deployment *deployment, Error *error)
{
    return sql_run(&db->sql, "UPDATE models SET replaced_age_ms = $1 WHERE hash = $2",
                   ARGS(INT(deployment->age_ms), TEXT(deployment->model)), error) &&
           sql_run(&db->sql, "UPDATE deployment SET model = $1", ARGS(TEXT(hash)), error);
}

bool models_publish(Db *db, const ModelRecord *model, Span file, Error *error)
{
    Deployment deployment;
    int64_t stored;
    if (!deployment_read(db, &deployment, error) ||
        !sql_integer(&db->sql, "SELECT count(*) FROM models WHERE hash = $1 AND digest = $2",
                     ARGS(TEXT(model->hash), TEXT(model->digest)), &stored, error))
        return false;
    const bool current = strcmp(deployment.model, model->hash) == 0;
    if (stored && current)
        return true;
    const AuditEntry entry = {.action = current ? "recalibrate" : "change_model",
                              .model = model->hash,
                              .detail = model->digest};
    return (stored || save(db, model, file, error)) &&
           (current || make_current(db, model->hash, &deployment, error)) &&
           audit_write(db, &entry, error);
}

static bool fail_as_missing(const char *hash, Error *error)
{
    return error_set(error, "the store lacks the model %s", hash);
}

bool models_file(Db *db, const char *hash, Span *file, Error *error)
{
    Rows rows;
    if (!sql_query(&db->sql, "SELECT bytes FROM model_files WHERE hash = $1", ARGS(TEXT(hash)),
                   &rows, error))
        return false;
    *file = rows.count ? rows.row[0][0].blob : (Span){0};
    return rows.count || fail_as_missing(hash, error);
}

static void read_model(const SqlValue *row, void *model)
{
    *(ModelRecord *)model = (ModelRecord){row[0].text, row[1].text, row[2].text};
}

static const char LIST[] = "SELECT hash, digest, recipe FROM models ORDER BY hash";

void models_list_ahead(Db *db)
{
    sql_read_ahead(&db->sql, LIST, NO_ARGS);
}

bool models_list(Db *db, ModelRecord **models, size_t *count, Error *error)
{
    *models = sql_select(&db->sql, LIST, NO_ARGS, read_model, sizeof **models, count, error);
    return *models != NULL;
}

bool models_digest(Db *db, const char *hash, const char **digest, Error *error)
{
    ModelRecord *models;
    size_t count;
    if (!models_list(db, &models, &count, error))
        return false;
    for (size_t i = 0; i < count; i++) {
        *digest = models[i].digest;
        if (strcmp(models[i].hash, hash) == 0)
            return true;
    }
    return fail_as_missing(hash, error);
}

bool models_drop_unused(Db *db, int64_t longest_call_ms, Error *error)
{
    return sql_run(&db->sql,
                   "DELETE FROM models WHERE hash <> (SELECT model FROM deployment)"
                   " AND replaced_age_ms < (SELECT age_ms FROM deployment) - $1"
                   " AND NOT EXISTS (SELECT 1 FROM speakers WHERE model = models.hash)"
                   " AND NOT EXISTS (SELECT 1 FROM voices WHERE model = models.hash)",
                   ARGS(INT(longest_call_ms)), error);
}
