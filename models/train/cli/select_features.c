#include <stdio.h>
#include <string.h>

#include "common/base/file.h"
#include "common/base/memory.h"
#include "common/console/json.h"
#include "models/train/cli/commands.h"
#include "models/train/cli/inputs.h"
#include "models/train/selection/colony.h"
#include "models/train/selection/genetic.h"
#include "models/train/selection/selection.h"

enum {
    DEFAULT_GAUSSIANS = 32
};

typedef struct {
    const char *output;
    const char *recipe;
    const char *noise;
    int method;
    size_t speakers;
    size_t gaussians;
    size_t population;
    size_t iterations;
    size_t seed;
    size_t threads;
    bool json;
} Settings;

static const struct {
    const char *name;
    SubsetSearch search;
} METHODS[] = {{"aco", colony_search}, {"ga", genetic_search}};

static const Option OPTIONS[] = {
    {"output", "RECIPE", "Write the recipe with the chosen features here", OPTION_TEXT,
     offsetof(Settings, output), .letter = 'o', .required = true},
    {"method", "aco|ga", "Search by ant colony (the default) or by genetic algorithm",
     OPTION_CHOICE, .offset = offsetof(Settings, method)},
    {"recipe", "NAME|FILE", "Choose among this recipe's features", OPTION_TEXT,
     .offset = offsetof(Settings, recipe)},
    {"speakers", "N", "Search on N of the list's speakers", OPTION_COUNT,
     offsetof(Settings, speakers), .least = SELECTION_LEAST_SPEAKERS, .most = 1000},
    {"gaussians", "N",
     "Search with N Gaussians, a multiple of 16, and give the recipe as many (default: search "
     "with 32, and leave the recipe its own)",
     OPTION_COUNT, offsetof(Settings, gaussians), .least = LANES, .most = 256},
    {"population", "N", "Ants or individuals", OPTION_COUNT, offsetof(Settings, population),
     .least = 2, .most = 10000},
    {"iterations", "N", "Iterations or generations", OPTION_COUNT, offsetof(Settings, iterations),
     .least = 1, .most = 10000},
    {"noise", "DIR", "Mix the recordings in DIR into simulated calls", OPTION_TEXT,
     .offset = offsetof(Settings, noise)},
    {"seed", "N", "Seed every random choice", OPTION_COUNT, .offset = offsetof(Settings, seed)},
    THREADS_OPTION(Settings),
    {"json", NULL, "Print one JSON object, with rates as fractions", OPTION_FLAG,
     .offset = offsetof(Settings, json)},
    {0},
};

static bool save_recipe(const Settings *settings, Recipe *recipe, Error *error)
{
    const size_t length = MIN(strlen(recipe->name), sizeof recipe->name - sizeof "-aco");
    snprintf(recipe->name + length, sizeof recipe->name - length, "-%s",
             METHODS[settings->method].name);
    if (settings->gaussians)
        recipe->ubm.gaussians = settings->gaussians;
    Writer text = {0};
    recipe_write(recipe, &text);
    const bool saved = writer_check(&text, error) &&
                       file_replace(settings->output, text.bytes, text.size, 0644, error);
    free(text.bytes);
    return saved;
}

static void print_panel(const char *title, const PanelResult *panel)
{
    printf("%-20s %8zu %9zu %8.2f %7.3f %8.2f %7.3f\n", title, panel->speaker_count,
           panel->simulated_count, 100 * panel->all.eer, panel->all.min_dcf,
           100 * panel->chosen.eer, panel->chosen.min_dcf);
}

static void print_text(const SelectionResult *result, size_t offered, const char *names)
{
    printf("Chose %zu of %zu features: %s\n\n", result->subset.size, offered, names);
    printf("%39s %16s %16s\n", "", "All features", "Chosen");
    printf("%29s %9s %8s %7s %8s %7s\n", "Speakers", "Simulated", "EER %", "minDCF", "EER %",
           "minDCF");
    print_panel("Seen by the search", &result->seen);
    print_panel("Never seen", &result->unseen);
    printf("\nOn speakers that the search never saw, the chosen features do %s all of them.\n"
           "These trials are short: train and score both recipes before you "
           "choose.\n",
           result->unseen.chosen.eer < result->unseen.all.eer ? "better than" : "no better than");
}

static json_t *panel_json(const PanelResult *panel)
{
    return json_pack("{sIsIs{sfsf}s{sfsf}}", "speakers", (json_int_t)panel->speaker_count,
                     "simulated", (json_int_t)panel->simulated_count, "all", "eer", panel->all.eer,
                     "min_dcf", panel->all.min_dcf, "chosen", "eer", panel->chosen.eer, "min_dcf",
                     panel->chosen.min_dcf);
}

static bool print_result(const Settings *settings, const SelectionResult *result, size_t offered,
                         const Recipe *recipe, Error *error)
{
    char names[FEATURE_TEXT_BYTES];
    feature_list_format(&recipe->front_end.features, names);
    if (!settings->json) {
        print_text(result, offered, names);
        return true;
    }
    return json_print_line(json_pack("{sssIsIsoso}", "features", names, "chosen",
                                     (json_int_t)result->subset.size, "offered",
                                     (json_int_t)offered, "seen", panel_json(&result->seen),
                                     "unseen", panel_json(&result->unseen)),
                           error);
}

static bool select_and_save(const Settings *settings, const Corpus *corpus, const NoiseBank *noise,
                            Recipe *recipe, Error *error)
{
    const SelectionTask task = {
        .corpus = corpus,
        .recipe = recipe,
        .noise = noise,
        .speakers = settings->speakers,
        .gaussians = settings->gaussians ? settings->gaussians : DEFAULT_GAUSSIANS,
        .search = METHODS[settings->method].search,
        .settings = {settings->population, settings->iterations, settings->seed,
                     input_threads(settings->threads)},
    };
    const size_t offered = recipe->front_end.features.count;
    SelectionResult result;
    if (!selection_run(&task, &result, error))
        return false;
    selection_apply(&result.subset, recipe);
    return save_recipe(settings, recipe, error) &&
           print_result(settings, &result, offered, recipe, error);
}

static bool run(Invocation *invocation, Error *error)
{
    const Settings *settings = invocation->settings;
    if (settings->gaussians % LANES != 0)
        return error_set(error, "--gaussians must be a multiple of %d", LANES);
    Recipe recipe;
    Corpus *corpus = NULL;
    NoiseBank *noise = NULL;
    const bool done = input_recipe(settings->recipe, &recipe, error) &&
                      input_check_output(settings->output, error) &&
                      (corpus = corpus_read(invocation->arguments[0], error)) &&
                      (noise = noise_bank_load(settings->noise, error)) &&
                      select_and_save(settings, corpus, noise, &recipe, error);
    noise_bank_free(noise);
    corpus_free(corpus);
    return done;
}

const Command select_features_command = {
    .name = "select-features",
    .arguments = "LIST",
    .summary = "Search for a better subset of a recipe's features",
    .details =
        "LIST is as for train. Trials cross a speaker's sessions, or else simulated lines. "
        "A search flatters the speakers that it saw, so judge it by those that it never saw, "
        "and then train and score the recipe before you adopt it.",
    .least_arguments = 1,
    .most_arguments = 1,
    .options = OPTIONS,
    .defaults = &(const Settings){.recipe = "paper-features",
                                  .speakers = 40,
                                  .population = 30,
                                  .iterations = 50,
                                  .seed = 1},
    .settings_size = sizeof(Settings),
    .run = run,
};
