/* What several commands take: recipes, models, threads and a place to write. */
#pragma once

#include "common/base/parallel.h"
#include "models/engine/model.h"
#include "models/evidence/recipe.h"

/* A row for a table of options whose settings have a size_t `threads`. */
#define THREADS_OPTION(Settings)                                                                   \
    {                                                                                              \
        "threads", "N", "Work on N threads (default: one for each core)", OPTION_COUNT,            \
            offsetof(Settings, threads), .least = 1, .most = PARALLEL_MAX_THREADS                  \
    }

/* The option's value, or the number of cores where it was not given. */
size_t input_threads(size_t threads);

/* A built-in recipe by its name, or else a recipe file. */
MUST_CHECK bool input_recipe(const char *name_or_path, Recipe *recipe, Error *error);

/* Loads the shipped model if `path` is NULL. */
MUST_CHECK Model *input_model(const char *path, Error *error);

/* Fails now, before the long work, if `path` could not be written afterwards. */
MUST_CHECK bool input_check_output(const char *path, Error *error);
