/* Whether one recording is two people taking turns. Within a call each voice keeps its line and
 * microphone, so this compares plain average spectra, which a scorer is at pains to ignore. */
#pragma once

#include "models/speech/features/front_end.h"

typedef struct Turns Turns;

/* Its size is fixed, however long the recording. */
MUST_CHECK Turns *turns_new(const FrontEndPlan *plan, Error *error);

/* Wipes it. Takes NULL. */
void turns_free(Turns *turns);

void turns_add(Turns *turns, Frames frames);

/* Cuts the speech into pieces of about a second, parts them into the two sides that differ most,
 * and scores how little of the pieces' variation that explains: high for one voice and low for two.
 * It is INFINITY with less speech than an enrollment needs. Then it starts afresh. */
double turns_conclude(Turns *turns);

/* The score where the two sides explain that share of the variation. */
double turns_score_of(double share);
