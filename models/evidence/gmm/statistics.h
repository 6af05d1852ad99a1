/* The zeroth- and first-order statistics of speech under a UBM. They cover all of a frame's
 * features, even where the UBM chooses on fewer. */
#pragma once

#include "models/evidence/gmm/search.h"

typedef struct {
    const Ubm *ubm;
    SearchSettings search;
    size_t stride;
    size_t frames;
    double log_likelihood;
    float *counts; /* [gaussian]: the summed posteriors */
    float *sums;   /* [gaussian][stride]: the frames, weighted by them */
} Statistics;

/* The UBM must outlive them. */
MUST_CHECK Statistics *statistics_new(const Ubm *ubm, SearchSettings search, size_t stride,
                                      Error *error);

/* Wipes them. Takes NULL. */
void statistics_free(Statistics *statistics);

/* Searches and adds any number of rows. */
void statistics_add(Statistics *statistics, const float *rows, size_t count);

/* Adds up to LANES rows that have been searched already. */
void statistics_add_selected(Statistics *statistics, const float *rows, size_t count,
                             const Selection *selection);
