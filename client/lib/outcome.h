#pragma once

#include "client/lib/state.h"

/* Fills in the public form of the call's reply. */
void outcome_publish(TimbreCall *call);
