/* Detects two speakers in one recording, by two-class clustering of its whitened mean cepstra along
 * their principal direction. Within a call each voice keeps its line and microphone, so plain
 * average spectra, which a scorer normalises away, tell the two apart. */
#pragma once

#include "models/speech/features/front_end.h"

typedef struct SpeakerChange SpeakerChange;

/* Its size is fixed, however long the recording. */
MUST_CHECK SpeakerChange *speaker_change_new(const FrontEndPlan *plan, Error *error);

/* Wipes it. Takes NULL. */
void speaker_change_free(SpeakerChange *change);

void speaker_change_add(SpeakerChange *change, Frames frames);

/* Cuts the speech into pieces of about a second, parts them into the two sides that differ most,
 * and scores how little of the pieces' variation that explains: high for one voice and low for two.
 * It is INFINITY with less speech than an enrollment needs. Then it starts afresh. */
double speaker_change_conclude(SpeakerChange *change);

/* The score where the two sides explain that share of the variation. */
double speaker_change_score_of(double share);
