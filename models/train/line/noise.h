/* Background sounds for simulated calls. Once filled, a bank is shared by any number of threads. */
#pragma once

#include "common/audio/file.h"
#include "common/base/error.h"
#include "common/base/rng.h"
#include "models/train/line/signal.h"

typedef struct NoiseBank NoiseBank;

/* Reads the audio files in `directory`, passing over hidden files, text and folders. A NULL
 * directory gives an empty bank. */
MUST_CHECK NoiseBank *noise_bank_load(const char *directory, Error *error);

/* Copies some speech, from which babble is mixed. */
MUST_CHECK bool noise_bank_add_voice(NoiseBank *bank, const Audio *voice, Error *error);

/* Takes NULL. */
void noise_bank_free(NoiseBank *bank);

/* Fills `noise`, at no particular level, with a clip, babble or coloured noise. With a NULL or
 * empty bank it is always the last. */
void noise_draw(const NoiseBank *bank, Rng *rng, Signal noise);
