#include <stdio.h>
#include <stdlib.h>

#include "models/engine/model_parts.h"
#include "models/train/cli/commands.h"
#include "models/train/cli/inputs.h"
#include "models/train/cli/summary.h"

typedef struct {
    bool json;
    bool recipe;
} Settings;

static const Option OPTIONS[] = {
    {"json", NULL, "Print one JSON object", OPTION_FLAG, .offset = offsetof(Settings, json)},
    {"recipe", NULL, "Print the model's whole recipe, as a recipe file", OPTION_FLAG,
     .offset = offsetof(Settings, recipe)},
    {0},
};

static bool print_recipe(const Model *model, Error *error)
{
    Writer text = {0};
    recipe_write(&model->recipe, &text);
    const bool written = writer_check(&text, error);
    if (written)
        fwrite(text.bytes, 1, text.size, stdout);
    free(text.bytes);
    return written;
}

static bool run(Invocation *invocation, Error *error)
{
    const Settings *settings = invocation->settings;
    if (settings->json && settings->recipe)
        return error_set(error, "give --json or --recipe, not both");
    Model *model = input_model(invocation->argument_count ? invocation->arguments[0] : NULL, error);
    const bool printed = model && (settings->recipe ? print_recipe(model, error)
                                                    : summary_print(model, settings->json, error));
    model_free(model);
    return printed;
}

const Command info_command = {
    .name = "info",
    .arguments = "[MODEL]",
    .summary = "Check and describe a model, or the shipped one",
    .most_arguments = 1,
    .options = OPTIONS,
    .settings_size = sizeof(Settings),
    .run = run,
};
