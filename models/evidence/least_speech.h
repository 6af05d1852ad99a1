/* How much speech it takes to get a score, and to make a voiceprint. */
#pragma once

#include <stdbool.h>

/* Without a network. */
#define VERIFY_SPEECH_SECONDS 3.0
#define ENROLL_SPEECH_SECONDS 15.0

typedef struct {
    double verify_seconds;
    double enroll_seconds;
} LeastSpeech;

static inline LeastSpeech least_speech(bool with_network)
{
    return with_network ? (LeastSpeech){2, 8}
                        : (LeastSpeech){VERIFY_SPEECH_SECONDS, ENROLL_SPEECH_SECONDS};
}
