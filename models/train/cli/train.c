#include <stdlib.h>

#include "models/recipes/builtin.h"
#include "models/train/cli/commands.h"
#include "models/train/cli/inputs.h"
#include "models/train/cli/summary.h"
#include "models/train/model/trainer.h"

typedef struct {
    const char *output;
    const char *recipe;
    const char *noise;
    const char *ubm_from;
    size_t seed;
    size_t threads;
} Settings;

static const Option OPTIONS[] = {
    {"output", "MODEL", "Write the model here", OPTION_TEXT, offsetof(Settings, output),
     .letter = 'o', .required = true},
    {"recipe", "NAME|FILE", "A recipe file, or one of " BUILTIN_RECIPE_NAMES, OPTION_TEXT,
     .offset = offsetof(Settings, recipe)},
    {"noise", "DIR", "Mix the recordings in DIR into simulated calls", OPTION_TEXT,
     .offset = offsetof(Settings, noise)},
    {"ubm-from", "MODEL", "Sort this model's UBMs afresh, and fit no new ones", OPTION_TEXT,
     .offset = offsetof(Settings, ubm_from)},
    {"seed", "N", "Seed every random choice", OPTION_COUNT, .offset = offsetof(Settings, seed)},
    THREADS_OPTION(Settings),
    {0},
};

static bool run(Invocation *invocation, Error *error)
{
    const Settings *settings = invocation->settings;
    Recipe recipe;
    Corpus *corpus = NULL;
    NoiseBank *noise = NULL;
    Model *ubm_source = NULL;
    Writer model = {0};
    bool done = input_recipe(settings->recipe, &recipe, error) &&
                input_check_output(settings->output, error) &&
                (corpus = corpus_read(invocation->arguments[0], error)) &&
                (noise = noise_bank_load(settings->noise, error)) &&
                (!settings->ubm_from || (ubm_source = model_load(settings->ubm_from, error)));
    const Training training = {.corpus = corpus,
                               .recipe = &recipe,
                               .noise = noise,
                               .seed = settings->seed,
                               .threads = input_threads(settings->threads)};
    done = done && trainer_run(training, ubm_source, &model, error) &&
           summary_save_model(writer_span(&model), settings->output, error);
    free(model.bytes);
    model_free(ubm_source);
    noise_bank_free(noise);
    corpus_free(corpus);
    return done;
}

const Command train_command = {
    .name = "train",
    .arguments = "LIST",
    .summary = "Train a model, and calibrate it on speakers that it holds out",
    .details = "LIST is a table with the columns id and path, and optionally session, gender and "
               "channel; or a folder with one folder for each speaker; or a Kaldi data directory.",
    .least_arguments = 1,
    .most_arguments = 1,
    .options = OPTIONS,
    .defaults = &(const Settings){.recipe = "default", .seed = 1},
    .settings_size = sizeof(Settings),
    .run = run,
};
