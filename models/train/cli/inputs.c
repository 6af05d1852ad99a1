#include "models/train/cli/inputs.h"

#include <errno.h>
#include <libgen.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/base/file.h"
#include "common/base/memory.h"
#include "models/engine/shipped.h"
#include "models/recipes/builtin.h"

static const struct {
    const char *name;
    const char *text;
} RECIPES[] = {BUILTIN_RECIPES};

size_t input_threads(size_t threads)
{
    return threads ? threads : parallel_cores();
}

bool input_recipe(const char *name_or_path, Recipe *recipe, Error *error)
{
    for (size_t i = 0; i < COUNT_OF(RECIPES); i++)
        if (strcmp(name_or_path, RECIPES[i].name) == 0)
            return recipe_parse(recipe,
                                (Span){(const uint8_t *)RECIPES[i].text, strlen(RECIPES[i].text)},
                                name_or_path, error);
    if (access(name_or_path, F_OK) != 0)
        return error_set(error, "%s: no such recipe; give a file, or one of " BUILTIN_RECIPE_NAMES,
                         name_or_path);
    size_t size = 0;
    uint8_t *text = file_read(name_or_path, RECIPE_MAX_BYTES, &size, error);
    const bool parsed = text && recipe_parse(recipe, (Span){text, size}, name_or_path, error);
    free(text);
    return parsed;
}

Model *input_model(const char *path, Error *error)
{
    char shipped[PATH_MAX];
    return model_load(path ? path : shipped_model_path(shipped), error);
}

bool input_check_output(const char *path, Error *error)
{
    struct stat status;
    if (stat(path, &status) == 0 && !S_ISREG(status.st_mode))
        return error_set(error, "%s: not a regular file", path);
    char directory[PATH_MAX];
    snprintf(directory, sizeof directory, "%s", path);
    return access(dirname(directory), W_OK | X_OK) == 0 ||
           error_set(error, "%s: %s", path, strerror(errno));
}
