/* Finds speech that an enrollment holds more than once, such as a second copy of a clip. It tells
 * nothing new about the voice, so it must not count towards the speech that is needed. */
#pragma once

#include "models/speech/caller/caller.h"

/* Leaves out what repeats earlier speech, by its replay fingerprint, and sets `*found` if any does.
 */
MUST_CHECK bool repeats_leave_out(const GateModel *gate, CallerSpeech *speech, bool *found,
                                  Error *error);
