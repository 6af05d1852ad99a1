#include "models/engine/model.h"

#include <string.h>

#include "common/base/file.h"
#include "common/base/memory.h"
#include "models/engine/model_parts.h"
#include "models/evidence/likelihood/scorer.h"
#include "models/evidence/network/scorer.h"
#include "models/evidence/supervector/scorer.h"

static const Scorer *const SCORERS[] = {
    [SCORER_LIKELIHOOD] = &LIKELIHOOD_SCORER, [SCORER_SUPERVECTOR] = &SUPERVECTOR_SCORER};

static bool read_recipe(Model *model, Reader *reader, Error *error)
{
    return recipe_parse(&model->recipe, read_rest(reader), "text", error);
}

static bool read_gate(Model *model, Reader *reader, Error *error)
{
    model->plan = front_end_plan_new(&model->recipe.front_end, read_rest(reader), error);
    return model->plan != NULL;
}

static bool read_ubms(Model *model, Reader *reader, Error *error)
{
    static const size_t COUNTS[][2] = {
        [UBMS_SHARED] = {1, 1}, [UBMS_BY_SEX] = {1, 2}, [UBMS_BY_TREATMENT] = {UBMS_MAX, UBMS_MAX}};
    const size_t *range = COUNTS[model->recipe.ubm.split];
    model->ubm_count = read_u32(reader, range[0], range[1]);
    for (size_t u = 0; u < model->ubm_count; u++) {
        const Ubm *ubm = model->ubms[u] = ubm_read(reader, error);
        if (!ubm)
            return false;
        if (ubm->gmm->gaussians != model->recipe.ubm.gaussians ||
            ubm->gmm->dimensions != recipe_ubm_dimensions(&model->recipe))
            return error_set(error, "its size is not the recipe's");
    }
    return true;
}

static ScorerBase base_of(const Model *model)
{
    return (ScorerBase){&model->recipe,   model->plan,       model->ubms,
                        model->ubm_count, model->gmm_scorer, model->gmm_parameters};
}

static bool read_scorer(Model *model, Reader *reader, Error *error)
{
    model->scorer = model->gmm_scorer = SCORERS[model->recipe.scorer.method];
    model->scorer_parameters = model->gmm_parameters =
        model->scorer->read(base_of(model), reader, error);
    return model->scorer_parameters != NULL;
}

static bool read_network(Model *model, Reader *reader, Error *error)
{
    if (reader->rest.size == 0)
        return true;
    if (!front_end_plan_add_mel(model->plan, error))
        return false;
    model->scorer = &NETWORK_SCORER;
    model->scorer_parameters = model->scorer->read(base_of(model), reader, error);
    return model->scorer_parameters != NULL;
}

static bool read_calibration(Model *model, Reader *reader, Error *error)
{
    if (reader->rest.size > 0)
        calibration_read(&model->calibration, reader);
    return reader_has(reader, 0, error);
}

static const struct {
    const char *name;
    bool (*read)(Model *model, Reader *reader, Error *error);
} SECTIONS[SECTION_COUNT] = {
    [SECTION_RECIPE] = {"recipe", read_recipe},
    [SECTION_GATE] = {"front end", read_gate},
    [SECTION_UBMS] = {"UBM", read_ubms},
    [SECTION_SCORER] = {"cohort", read_scorer},
    [SECTION_NETWORK] = {"network", read_network},
    [SECTION_CALIBRATION] = {"calibration", read_calibration},
};

static bool read_model(Model *model, Span bytes, Error *error)
{
    ModelFile file;
    if (!model_file_split(bytes, &file, error))
        return false;
    memcpy(model->hash, file.hash, sizeof model->hash);
    for (Section s = 0; s < SECTION_COUNT; s++) {
        Reader reader = {.rest = file.sections[s]};
        if (!SECTIONS[s].read(model, &reader, error) || !reader_finish(&reader, error))
            return error_wrap(error, "the model's %s cannot be used", SECTIONS[s].name);
    }
    return true;
}

Model *model_parse(const uint8_t *bytes, size_t size, const char *name, Error *error)
{
    Model *model = memory_new(1, sizeof *model, error);
    if (model && read_model(model, (Span){bytes, size}, error))
        return model;
    error_add_context(error, "%s", name);
    model_free(model);
    return NULL;
}

Model *model_load(const char *path, Error *error)
{
    size_t size = 0;
    uint8_t *bytes = file_read(path, MODEL_MAX_BYTES, &size, error);
    Model *model = bytes ? model_parse(bytes, size, path, error) : NULL;
    free(bytes);
    return model;
}

void model_free(Model *model)
{
    if (!model)
        return;
    if (model_has_network(model) && model->scorer_parameters)
        model->scorer->free(model->scorer_parameters);
    if (model->gmm_parameters)
        model->gmm_scorer->free(model->gmm_parameters);
    for (size_t u = 0; u < UBMS_MAX; u++)
        ubm_free(model->ubms[u]);
    front_end_plan_free(model->plan);
    free(model);
}

const char *model_hash(const Model *model)
{
    return model->hash;
}

const char *model_recipe_name(const Model *model)
{
    return model->recipe.name;
}

bool model_has_network(const Model *model)
{
    return model->scorer != model->gmm_scorer;
}

LeastSpeech model_least_speech(const Model *model)
{
    return least_speech(model_has_network(model));
}

double model_strictest_rate(const Model *model)
{
    return model->calibration.impostor_trials ? calibration_strictest_rate(&model->calibration) : 0;
}

double model_laxest_rate(const Model *model)
{
    return model->calibration.impostor_trials ? LAXEST_FALSE_ACCEPT_RATE : 0;
}
