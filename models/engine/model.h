/* A trained model: immutable once loaded, and shared by any number of threads. */
#pragma once

#include "models/engine/model_file.h"
#include "models/evidence/least_speech.h"

typedef struct Model Model;

MUST_CHECK Model *model_load(const char *path, Error *error);

/* Keeps no reference to `bytes`. Errors start with `name`. */
MUST_CHECK Model *model_parse(const uint8_t *bytes, size_t size, const char *name, Error *error);

/* Takes NULL. The model must outlive its calls and voiceprints. */
void model_free(Model *model);

/* Names the parts that shape a voiceprint, in hexadecimal. Calibration is not among them, so two
 * files with one hash share their voiceprints. */
const char *model_hash(const Model *model);

const char *model_recipe_name(const Model *model);

bool model_has_network(const Model *model);

LeastSpeech model_least_speech(const Model *model);

/* The range of false-accept rates that the calibration can hold; both are 0 without one. */
double model_strictest_rate(const Model *model);
double model_laxest_rate(const Model *model);
