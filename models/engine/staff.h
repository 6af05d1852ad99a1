/* Finds the bank's own voices, its agents and prompts, in a call. A few seconds are too little to
 * tell a voice by, so the speech is first split by its spectra, and each side is scored whole. */
#pragma once

#include "models/engine/voiceprint.h"
#include "models/speech/caller/caller.h"

typedef struct {
    const Model *model; /* any, whatever the call's */
    const Voiceprint *voiceprint;
} StaffVoice;

/* Voices of one model are adjacent. */
typedef struct {
    const StaffVoice *voices;
    size_t count;
} Staff;

/* What the call already has under its own model. */
typedef struct {
    const Model *model;
    const void *scorer_state; /* after a look at all of the speech */
    double speech_seconds;
    const void *const *claims; /* views: speech that is more like one of these stays */
    size_t claim_count;
} StaffContext;

/* Leaves the staff's speech out of `speech`, and sets `*heard` if there is any. Where it cannot be
 * parted from the caller's, all of that recording is left out. */
MUST_CHECK bool staff_leave_out(Staff staff, const StaffContext *context, CallerSpeech *speech,
                                bool *heard, Error *error);
