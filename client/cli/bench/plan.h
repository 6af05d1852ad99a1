#pragma once

#include "client/cli/audio_input.h"

typedef struct {
    InputSettings input;
    size_t calls; /* live at once */
    size_t calls_per_connection;
    size_t speakers; /* 0 for the default */
    size_t packet_ms;
    double seconds;
    double call_seconds;
    const char *audiosocket; /* NULL if the audio goes with the claims */
    bool keep;
} BenchPlan;
