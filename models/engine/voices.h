/* The check for a second voice in an enrollment: within each recording, and between recordings. */
#pragma once

#include "models/engine/scorer.h"

typedef struct Voices Voices;

/* The call_match score against `earlier` under which later speech is taken for another voice, so
 * that about `honest_rate` of the same speaker's would be. */
double voices_least_score(const Model *model, const Voiceprint *earlier, double speech_seconds,
                          double honest_rate);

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
