/* What is kept of an enrolled voice: immutable, and shared by any number of threads. */
#pragma once

#include <stddef.h>
#include <stdint.h>

#include "common/base/error.h"
#include "models/engine/model.h"

typedef struct Voiceprint Voiceprint;

/* Checks that `bytes` were made under `model`, and keeps no reference to them. */
MUST_CHECK Voiceprint *voiceprint_parse(const Model *model, const uint8_t *bytes, size_t size,
                                        Error *error);

/* The stored form, which lives as long as the voiceprint. */
const uint8_t *voiceprint_bytes(const Voiceprint *voiceprint, size_t *size);

/* What it occupies, for a cache's budget. */
size_t voiceprint_memory_bytes(const Voiceprint *voiceprint);

double voiceprint_speech_seconds(const Voiceprint *voiceprint);

/* Wipes it. Takes NULL. */
void voiceprint_free(Voiceprint *voiceprint);
