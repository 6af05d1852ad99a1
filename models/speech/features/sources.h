/* The static features of each frame: cepstra, LPC cepstra, energy, pitch and voicing. */
#pragma once

#include "models/speech/features/plan.h"

/* The samples that sources_measure reads. */
size_t sources_span_samples(const FrontEndPlan *plan);

/* Measures LANES frames: one Lanes for each of the plan's sources, and the frames' levels in
 * decibels above one step of a 16-bit sample. */
void sources_measure(const FrontEndPlan *plan, const int16_t *samples, Lanes *sources,
                     Lanes *levels_db);

/* Writes a row of the plan's mel bands for each of the same frames. */
void sources_measure_mel(const FrontEndPlan *plan, const int16_t *samples, float *rows);
