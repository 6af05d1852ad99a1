/* Recognises samples that were decoded from the wrong kind of bytes. Each mistake is undone, and
 * shows itself when the result is smoother than the samples are, or when the samples have a pattern
 * that only bytes have. */
#pragma once

#include <stdint.h>

enum {
    FORMAT_SAMPLES = 256
};

typedef enum {
    FORMAT_SILENT, /* nothing to go by */
    FORMAT_PLAUSIBLE,
    FORMAT_WRONG,
} Format;

Format format_judge(const int16_t samples[FORMAT_SAMPLES]);
