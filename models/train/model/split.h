/* Parting a corpus into speakers to train on and speakers to calibrate on. */
#pragma once

#include "models/train/data/training.h"

/* Fills in both sets of speakers. They share one allocation, `speakers.numbers`, which the caller
 * frees even after a failure. */
MUST_CHECK bool split_speakers(Training *training, Error *error);
