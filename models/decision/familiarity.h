/* How like an enrollment is to those that a calibration was made on. Voices that share something
 * foreign to it, such as a microphone, a language or a short list of words, score high against each
 * other, and its error rates say nothing about them. Such a voiceprint needs a higher score. */
#pragma once

#include "models/evidence/scorer.h"

enum {
    FAMILIAR_DIRECTIONS = 32
};

/* Of a measure, among new, familiar voices. */
typedef struct {
    float mean;
    float deviation;
} MeanStd;

typedef struct {
    size_t length; /* of the shares; 0 where nothing is known, and no margin is added */
    float mean[PROFILE_MAX_BYTES];
    float directions[PROFILE_MAX_BYTES][FAMILIAR_DIRECTIONS]; /* in columns: orthonormal, or zero */
    MeanStd distance;
    MeanStd steadiness;
} Familiarity;

/* The log of the shares' squared distance from the directions. They have the right length. */
double familiarity_distance(const Familiarity *familiarity, Profile profile);

/* What to add to the score that an accept needs. */
double familiarity_margin(const Familiarity *familiarity, Profile profile);

void familiarity_write(const Familiarity *familiarity, Writer *writer);
void familiarity_read(Familiarity *familiarity, Reader *reader);
