/* The check for a second voice in an enrollment: within each recording, and between recordings. */
#pragma once

#include "models/speaker/scorer.h"

typedef struct Voices Voices;

MUST_CHECK Voices *voices_new(const Model *model, Error *error);

/* Takes NULL. */
void voices_free(Voices *voices);

void voices_add(Voices *voices, Frames frames);

/* `all` is the tally of every frame so far. It is given, and looked at, only where another
 * recording follows. */
void voices_end_recording(Voices *voices, Tally *all);

/* The lowest of the recordings' turns_conclude. */
double voices_one_voice_score(const Voices *voices);

/* Fails if memory ran out on the way. */
MUST_CHECK bool voices_judge(const Voices *voices, bool *several, Error *error);
