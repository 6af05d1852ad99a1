/* Describing a model, for people and for programs. */
#pragma once

#include "common/base/bytes.h"
#include "models/engine/model.h"

MUST_CHECK bool summary_print(const Model *model, bool as_json, Error *error);

/* Checks a new model's bytes by loading them, saves them and prints their summary. */
MUST_CHECK bool summary_save_model(Span bytes, const char *path, Error *error);
