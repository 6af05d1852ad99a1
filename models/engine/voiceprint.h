/* What is kept of an enrolled voice: immutable, and shared by any number of threads. */
#pragma once

#include "models/engine/model.h"
#include "models/evidence/scorer.h"

typedef struct Voiceprint Voiceprint;

/* Checks that `bytes` were made under `model`, and keeps no reference to them. */
MUST_CHECK Voiceprint *voiceprint_parse(const Model *model, const uint8_t *bytes, size_t size,
                                        Error *error);

/* Makes one from a scorer's state after a look, added to `previous` unless that is NULL. */
MUST_CHECK Voiceprint *voiceprint_make(const Model *model, const void *scorer_state,
                                       double speech_seconds, const Voiceprint *previous,
                                       Error *error);

/* The scorer's parsed form of it. */
const void *voiceprint_view(const Voiceprint *voiceprint);

/* Empty where the scorer keeps none. */
Profile voiceprint_profile(const Model *model, const Voiceprint *voiceprint);

/* The model's familiarity_margin for it. */
double voiceprint_margin(const Model *model, const Voiceprint *voiceprint);

/* The stored form, which lives as long as the voiceprint. */
const uint8_t *voiceprint_bytes(const Voiceprint *voiceprint, size_t *size);

/* What it occupies, for a cache's budget. */
size_t voiceprint_memory_bytes(const Voiceprint *voiceprint);

double voiceprint_speech_seconds(const Voiceprint *voiceprint);

/* Wipes it. Takes NULL. */
void voiceprint_free(Voiceprint *voiceprint);
