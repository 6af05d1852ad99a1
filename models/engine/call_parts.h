/* The inside of a call, for the engine and its trainer. */
#pragma once

#include "models/decision/decide.h"
#include "models/engine/model_parts.h"
#include "models/engine/voices.h"
#include "models/evidence/quality/quality.h"

struct Call {
    const Model *model;
    FrontEnd *front_end;
    Quality *quality;
    Tally *tally;
    Voices *voices; /* only in a call that will enroll */
    bool live;
    size_t frames;
    size_t max_frames; /* speech past this is ignored; evaluation lowers it */
    size_t looks;
    Evidence evidence; /* at the latest look */

    const Voiceprint *claims[];
};
