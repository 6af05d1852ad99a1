#include "server/registry/model_registry.h"

#include <pthread.h>
#include <string.h>

#include "common/base/file.h"
#include "common/base/memory.h"
#include "common/base/percent.h"
#include "models/engine/shipped.h"
#include "server/store/deployment.h"
#include "server/store/models.h"
#include "server/store/state_dir.h"

#define OFFERED_FILE "model.offered"

struct ModelRegistry {
    pthread_mutex_t mutex;
    pthread_mutex_t loading; /* so that many calls load a model once, and hold up no others */
    LIST_HEAD(, SharedModel) models;
    atomic_bool has_network;
};

typedef struct {
    const Config *config;
    SharedModel *shared;
    Span file;
    bool published;
} Offer;

SharedModel *shared_model_keep(SharedModel *shared)
{
    shared->users++;
    return shared;
}

void shared_model_release(SharedModel *shared)
{
    if (!shared || --shared->users > 0)
        return;
    model_free(shared->model);
    free(shared);
}

static SharedModel *parse(Span file, const char *name, Error *error)
{
    SharedModel *shared = memory_new(1, sizeof *shared, error);
    if (!shared || !(shared->model = model_parse(file.bytes, file.size, name, error))) {
        free(shared);
        return NULL;
    }
    uint8_t digest[CRYPTO_HASH_BYTES];
    crypto_hash(file, digest);
    crypto_to_hex(digest, sizeof digest, shared->digest);
    return shared_model_keep(shared);
}

bool shared_model_holds_rate(const SharedModel *shared, const Config *config, Error *error)
{
    const Model *model = shared->model;
    const double rate = config->policy.false_accept_rate;
    if (model_laxest_rate(model) == 0)
        return error_set(error,
                         "the model has no calibration; make one with timbre-model calibrate");
    if (rate < model_strictest_rate(model) || rate > model_laxest_rate(model))
        return error_set(
            error,
            "policy.false_accept_rate is %g%%, and the model's calibration holds from %g%% to %g%%",
            100 * rate, percent_at_least(model_strictest_rate(model)),
            percent_at_most(model_laxest_rate(model)));
    return true;
}

bool shared_model_is_coarse(const SharedModel *shared, Error *warning)
{
    const double strictest = model_strictest_rate(shared->model);
    error_format(
        warning,
        "the current model was calibrated on too few trials for false-accept rates under %g%%: "
        "stricter requests, such as at %g%%, are refused for its speakers",
        percent_at_least(strictest), 100 * STRICT_FALSE_ACCEPT_RATE);
    return strictest > STRICT_FALSE_ACCEPT_RATE;
}

SharedModel *shared_model_read(const Config *config, Span *file, Error *error)
{
    char shipped[PATH_MAX];
    const char *path = *config->model ? config->model : shipped_model_path(shipped);
    file->bytes = file_read(path, MODEL_MAX_BYTES, &file->size, error);
    SharedModel *shared = file->bytes ? parse(*file, path, error) : NULL;
    if (!shared || shared_model_holds_rate(shared, config, error))
        return shared;
    error_add_context(error, "%s", path);
    shared_model_release(shared);
    return NULL;
}

ModelRegistry *model_registry_new(Error *error)
{
    ModelRegistry *registry = memory_new(1, sizeof *registry, error);
    if (registry)
        *registry = (ModelRegistry){.mutex = PTHREAD_MUTEX_INITIALIZER,
                                    .loading = PTHREAD_MUTEX_INITIALIZER};
    return registry;
}

static void keep_only(ModelRegistry *registry, const ModelRecord *stored, size_t count)
{
    pthread_mutex_lock(&registry->mutex);
    for (SharedModel *shared = LIST_FIRST(&registry->models), *next; shared; shared = next) {
        next = LIST_NEXT(shared, link);
        size_t i = 0;
        while (i < count && strcmp(stored[i].digest, shared->digest) != 0)
            i++;
        if (i == count) {
            LIST_REMOVE(shared, link);
            shared_model_release(shared);
        }
    }
    pthread_mutex_unlock(&registry->mutex);
}

void model_registry_free(ModelRegistry *registry)
{
    if (registry)
        keep_only(registry, NULL, 0);
    free(registry);
}

bool model_registry_has_network(const ModelRegistry *registry)
{
    return registry->has_network;
}

/* Failing that, it adds `fresh`, unless that is NULL. The caller releases the result. */
static SharedModel *find(ModelRegistry *registry, const char *digest, SharedModel *fresh)
{
    pthread_mutex_lock(&registry->mutex);
    SharedModel *shared = LIST_FIRST(&registry->models);
    while (shared && strcmp(shared->digest, digest) != 0)
        shared = LIST_NEXT(shared, link);
    if (!shared && fresh) {
        shared = shared_model_keep(fresh);
        LIST_INSERT_HEAD(&registry->models, shared, link);
        if (model_has_network(shared->model))
            registry->has_network = true;
    }
    if (shared)
        shared_model_keep(shared);
    pthread_mutex_unlock(&registry->mutex);
    return shared;
}

static SharedModel *load(ModelRegistry *registry, Db *db, const char *hash, Error *error)
{
    Span file;
    SharedModel *fresh = models_file(db, hash, &file, error) ? parse(file, hash, error) : NULL;
    SharedModel *shared = fresh ? find(registry, fresh->digest, fresh) : NULL;
    shared_model_release(fresh);
    return shared; // NOLINT(clang-analyzer-unix.Malloc): it cannot follow the count of users
}

SharedModel *model_registry_get(ModelRegistry *registry, Db *db, const char *hash, Error *error)
{
    const char *digest;
    if (!models_digest(db, hash, &digest, error))
        return NULL;
    SharedModel *shared = find(registry, digest, NULL);
    if (shared)
        return shared;
    pthread_mutex_lock(&registry->loading);
    shared = find(registry, digest, NULL);
    if (!shared)
        shared = load(registry, db, hash, error);
    pthread_mutex_unlock(&registry->loading);
    return shared;
}

SharedModel *model_registry_current(ModelRegistry *registry, Db *db, Error *error)
{
    Deployment deployment;
    return deployment_read(db, &deployment, error)
               ? model_registry_get(registry, db, deployment.model, error)
               : NULL;
}

static bool offered_before(const Offer *offer)
{
    size_t size;
    char *digest = (char *)file_read(state_path(offer->config, OFFERED_FILE).text,
                                     sizeof offer->shared->digest, &size, &(Error){0});
    const bool same = digest && strcmp(digest, offer->shared->digest) == 0;
    free(digest);
    return same;
}

/* On a shared store a daemon publishes its file only when that changes, so that restarting one
 * does not undo a change of model made through another. */
static bool publish(void *context, Db *db, Error *error)
{
    Offer *offer = context;
    const Model *model = offer->shared->model;
    const ModelRecord record = {model_hash(model), offer->shared->digest, model_recipe_name(model)};
    Deployment deployment;
    if (!deployment_read(db, &deployment, error))
        return false;
    offer->published = !db->sql.dialect->shared || !*deployment.model || !offered_before(offer);
    return !offer->published || models_publish(db, &record, offer->file, error);
}

bool model_registry_publish(ModelRegistry *registry, Store *store, const Config *config,
                            const Log *log, Error *error)
{
    Offer offer = {.config = config};
    offer.shared = shared_model_read(config, &offer.file, error);
    bool done = offer.shared && store_run(store, LANE_WRITE, publish, &offer, error);
    if (done && offer.published) {
        const char *digest = offer.shared->digest;
        shared_model_release(find(registry, digest, offer.shared));
        log_write(log, LEVEL_INFO, "the current model is %s (recipe %s)",
                  model_hash(offer.shared->model), model_recipe_name(offer.shared->model));
        Error warning;
        if (shared_model_is_coarse(offer.shared, &warning))
            log_write(log, LEVEL_WARNING, "%s", warning.message);
        done = offered_before(&offer) || file_replace(state_path(config, OFFERED_FILE).text, digest,
                                                      strlen(digest), 0600, error);
    }
    shared_model_release(offer.shared);
    free((void *)offer.file.bytes);
    return done;
}

bool model_registry_follow(ModelRegistry *registry, Db *db, Error *error)
{
    ModelRecord *stored;
    size_t count;
    if (!models_list(db, &stored, &count, error))
        return false;
    keep_only(registry, stored, count);
    for (size_t i = 0; i < count; i++) {
        SharedModel *shared = model_registry_get(registry, db, stored[i].hash, error);
        if (!shared)
            return false;
        shared_model_release(shared);
    }
    return true;
}
