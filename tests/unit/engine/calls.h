/* Whole calls under the shipped model. */
#pragma once

#include "models/engine/call.h"
#include "tests/unit/engine/speech.h"

typedef struct {
    Model *model;
    Voiceprint *claim;
} Fixture;

Call *call_of(const Fixture *fixture, CallOptions options);

/* Frees the audio. */
void play(Call *call, Audio audio);

/* Frees the call. */
Verdict enroll(Call *call, const Voiceprint *previous, Voiceprint **kept);

Verdict enroll_audio(const Fixture *fixture, Audio audio, const Voiceprint *previous,
                     Voiceprint **kept);

Verdict verify(const Fixture *fixture, Audio audio);

Audio turned_down(Audio audio, double gain);

/* For cmocka: the state is a Fixture that claims the English voice. */
int set_up(void **state);
int tear_down(void **state);
