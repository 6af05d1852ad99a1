/* Recognises samples that were decoded with the wrong encoding. Each likely mistake (byte order,
 * G.711 law, sample width) is undone in turn, and is found if that makes the signal smoother. Text,
 * floats and compressed data are found by their byte patterns. Short windows are judged one by one,
 * and vote on the recording. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum {
    FORMAT_SAMPLES = 256,       /* in a window */
    FORMAT_VOTE_SAMPLES = 2048, /* one window in this many samples votes */
};

typedef enum {
    FORMAT_SILENT, /* nothing to go by */
    FORMAT_PLAUSIBLE,
    FORMAT_WRONG,
} Format;

typedef struct {
    size_t sounding;
    size_t wrong;
} FormatVotes;

Format format_judge(const int16_t samples[FORMAT_SAMPLES]);

void format_vote(FormatVotes *votes, Format format);

/* Whether over a quarter of the windows that are not silent, and at least three, are wrong. */
bool format_is_wrong(FormatVotes votes);
