#include "models/train/model/trainer.h"

#include "common/base/memory.h"
#include "models/engine/model_parts.h"
#include "models/train/data/speaker_audio.h"
#include "models/train/model/frame_sample.h"
#include "models/train/model/held_out.h"
#include "models/train/model/likelihood.h"
#include "models/train/model/sorting.h"
#include "models/train/model/split.h"
#include "models/train/supervector/trainer.h"
#include "models/train/supervector/views.h"
#include "models/train/trials/calibrate.h"
#include "models/train/ubm/growth.h"

enum {
    LEAST_SPEAKERS_OF_A_SEX = 5
};

typedef bool (*ScorerTrainer)(const Training *training, Ubm *const *ubms, size_t ubm_count,
                              Writer *section, Error *error);

static const ScorerTrainer SCORER_TRAINERS[] = {
    [SCORER_LIKELIHOOD] = likelihood_train, [SCORER_SUPERVECTOR] = supervector_train};

typedef struct {
    Training training;
    const Model *ubm_source;
    Ubm *ubms[UBMS_MAX];
    size_t ubm_count;
    Writer sections[SECTION_COUNT];
} Build;

/* One UBM for each sex where the recipe asks for that and the corpus labels enough of both. */
static size_t count_ubms(const Training *training)
{
    if (training->recipe->ubm.split == UBMS_BY_TREATMENT)
        return UBMS_MAX;
    size_t by_sex[SEXES] = {0};
    for (size_t place = 0; place < training->speakers.count; place++)
        by_sex[training_speaker(training, place)->sex]++;
    const bool both = MIN(by_sex[SEX_FEMALE], by_sex[SEX_MALE]) >= LEAST_SPEAKERS_OF_A_SEX;
    return training->recipe->ubm.split == UBMS_BY_SEX && both ? 2 : 1;
}

static bool check_source(const Build *build, Error *error)
{
    const Model *source = build->ubm_source;
    const Recipe *recipe = build->training.recipe;
    if (source && (source->ubm_count != build->ubm_count ||
                   source->ubms[0]->gmm->gaussians != recipe->ubm.gaussians ||
                   source->ubms[0]->gmm->dimensions != recipe_ubm_dimensions(recipe) ||
                   !recipe_same_front_end(&source->recipe, recipe)))
        return error_set(error, "the model that gives the UBM has another front end, or UBMs of "
                                "another number or size");
    return true;
}

static bool lend_voices(const Training *training, Error *error)
{
    bool done = true;
    for (size_t place = 0; done && place < MIN(training->speakers.count, BABBLE_VOICES); place++)
        done = speaker_lend_voice(training->corpus, training_speaker(training, place),
                                  training->noise, error);
    return done;
}

static bool sample_frames(Build *build, size_t u, Error *error)
{
    Training *training = &build->training;
    const Sex sex = training->normaliser ? SEX_UNKNOWN : ubm_sex(u, build->ubm_count);
    if (!frame_sample(training, sex, (Treatment)u, &training->frames[u], error)) {
        training->frames[u] = (FrameSet){0};
        return false;
    }
    return training->frames[u].count > 0 || error_set(error, "the recordings hold no speech");
}

static Ubm *fit_ubm(const Build *build, size_t u, FrameSet frames, Error *error)
{
    const Training *training = &build->training;
    const Recipe *recipe = training->recipe;
    const GrowthSettings settings = {recipe->ubm.gaussians, recipe_ubm_dimensions(recipe),
                                     recipe->ubm.iterations, recipe->ubm.variance_floor,
                                     training->threads};
    Rng rng = training_rng(training, DRAW_UBM, u);
    Gmm *gmm = build->ubm_source ? gmm_copy(build->ubm_source->ubms[u]->gmm, NULL, error)
                                 : gmm_grow(frames, settings, &rng, error);
    Ubm *ubm = gmm ? sorting_apply(recipe, gmm, frames, &rng, training->threads, error) : NULL;
    free(gmm);
    return ubm;
}

static Ubm *train_ubm(const Build *build, size_t u, Error *error)
{
    const Training *training = &build->training;
    if (training->recipe->ubm.split != UBMS_BY_TREATMENT)
        return fit_ubm(build, u, training->frames[u], error);
    FrameSet seen;
    if (!views_project(training->plan, training->frames, (Treatment)u, &seen, error))
        return NULL;
    Ubm *ubm = fit_ubm(build, u, seen, error);
    free(seen.rows);
    return ubm;
}

static bool train_sections(Build *build, Error *error)
{
    const Recipe *recipe = build->training.recipe;
    const Span gate = gate_builtin_weights();
    build->ubm_count = count_ubms(&build->training);
    if (!check_source(build, error))
        return false;
    recipe_write(recipe, &build->sections[SECTION_RECIPE]);
    write_bytes(&build->sections[SECTION_GATE], gate.bytes, gate.size);
    write_u32(&build->sections[SECTION_UBMS], build->ubm_count);
    for (size_t u = 0; u < build->ubm_count; u++)
        if (!sample_frames(build, u, error))
            return false;
    for (size_t u = 0; u < build->ubm_count; u++) {
        if (!(build->ubms[u] = train_ubm(build, u, error)))
            return false;
        ubm_write(build->ubms[u], &build->sections[SECTION_UBMS]);
    }
    return SCORER_TRAINERS[recipe->scorer.method](&build->training, build->ubms, build->ubm_count,
                                                  &build->sections[SECTION_SCORER], error);
}

/* The calibration is measured on the model as the daemon will load it. */
static bool calibrate(const Build *build, Writer *out, Error *error)
{
    ModelFile file = {0};
    for (Section s = 0; s < SECTION_COUNT; s++) {
        if (!writer_check(&build->sections[s], error))
            return false;
        file.sections[s] = writer_span(&build->sections[s]);
    }
    Writer bare = {0};
    Model *model = NULL;
    Observations observations = {0};
    const bool done = model_file_join(&file, &bare, error) &&
                      (model = model_parse(bare.bytes, bare.size, "the new model", error)) &&
                      held_out_evidence(&build->training, model, &observations, error) &&
                      calibrate_model(file, &observations, out, error);
    observations_destroy(&observations);
    model_free(model);
    free(bare.bytes);
    return done;
}

bool trainer_run(Training training, const Model *ubm_source, Writer *model, Error *error)
{
    FrontEndPlan *plan =
        front_end_plan_new(&training.recipe->front_end, gate_builtin_weights(), error);
    if (!plan)
        return error_wrap(error, "the recipe's front end");
    Build build = {.training = training, .ubm_source = ubm_source};
    build.training.plan = plan;
    Normaliser *normaliser = normaliser_new(plan, training.recipe->supervector.floor_db, error);
    if (training.recipe->scorer.method == SCORER_SUPERVECTOR)
        build.training.normaliser = normaliser;
    const bool done = normaliser && split_speakers(&build.training, error) &&
                      lend_voices(&build.training, error) && train_sections(&build, error) &&
                      calibrate(&build, model, error);
    for (Section s = 0; s < SECTION_COUNT; s++)
        free(build.sections[s].bytes);
    for (size_t u = 0; u < UBMS_MAX; u++) {
        ubm_free(build.ubms[u]);
        free(build.training.frames[u].rows);
    }
    free(normaliser);
    free(build.training.speakers.numbers);
    front_end_plan_free(plan);
    return done;
}
