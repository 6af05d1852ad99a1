/* Finds audio whose declared sample rate is half or twice the true one. The gate's network knows
 * the pitch and tempo of real speech, so the first seconds of sound are played to it at half and at
 * double speed too. The rate is wrong if it finds either clearly more like speech. */
#pragma once

#include "models/speech/gate/gate.h"

typedef struct RateCheck RateCheck;

/* The model must outlive it. */
MUST_CHECK RateCheck *rate_check_new(const GateModel *model, Error *error);

/* Wipes it. Takes NULL. */
void rate_check_free(RateCheck *check);

/* For the gate that hears the audio, over any number of recordings. */
BlockListener *rate_check_listener(RateCheck *check);

/* Whether any recording so far has the wrong rate. It may take a millisecond. */
bool rate_check_is_wrong(RateCheck *check);
