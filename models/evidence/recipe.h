/* Reading, checking and writing recipes. */
#pragma once

#include "models/evidence/gmm/search.h"
#include "models/evidence/recipe_settings.h"

/* Settings that `text` leaves out take their defaults. Errors start with `name`. */
MUST_CHECK bool recipe_parse(Recipe *recipe, Span text, const char *name, Error *error);

/* Writes every setting, in the form that recipe_parse reads. */
void recipe_write(const Recipe *recipe, Writer *writer);

size_t recipe_ubm_dimensions(const Recipe *recipe);
size_t recipe_supervector_gaussians(const Recipe *recipe);
size_t recipe_values_per_gaussian(const Recipe *recipe);
SearchSettings recipe_search(const Recipe *recipe);
bool recipe_same_front_end(const Recipe *a, const Recipe *b);
