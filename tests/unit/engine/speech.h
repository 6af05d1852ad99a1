/* Real speech for the engine's tests, from Debian's telephone prompts. */
#pragma once

#include "common/audio/file.h"

#define ENGLISH "en_US_f_Allison"
#define FRENCH "fr_CA_f_June"
#define ITALIAN "it_IT_m_Carlo"
#define RUSSIAN "ru_RU_f_IvrvoiceRU"

/* `seconds` of a voice's longer prompts, joined, from `start_seconds` on. Free the samples. */
Audio speech_of(const char *voice, double start_seconds, double seconds);
