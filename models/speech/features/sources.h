/* What is measured on each frame by itself, before any filtering over time. */
#pragma once

#include "models/speech/features/plan.h"

/* The samples that sources_measure reads. */
size_t sources_span_samples(const FrontEndPlan *plan);

/* Measures LANES frames: one Lanes for each of the plan's sources, and the frames' levels in
 * decibels above one step of a 16-bit sample. */
void sources_measure(const FrontEndPlan *plan, const int16_t *samples, Lanes *sources,
                     Lanes *levels_db);
