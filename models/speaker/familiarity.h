/* How like an enrollment is to those that a calibration was made on. Voices that share something
 * foreign to it, such as a microphone, a language or a short list of words, score high against each
 * other, and its error rates say nothing about them. Such a voiceprint needs a higher score.
 *
 * The measure is a *profile*: for each Gaussian, a byte that holds the root of its share of the
 * speech. Familiar profiles lie near a few directions from their mean. */
#pragma once

#include "models/base/bytes.h"

enum {
    PROFILE_MAX_BYTES = 1024,
    FAMILIAR_DIRECTIONS = 32
};

typedef struct {
    size_t length; /* of a profile; 0 where nothing is known, and no margin is added */
    float mean[PROFILE_MAX_BYTES];
    float directions[PROFILE_MAX_BYTES][FAMILIAR_DIRECTIONS]; /* in columns: orthonormal, or zero */
    float usual_distance; /* the mean and deviation of familiarity_distance for new, familiar voices
                           */
    float deviation;
} Familiarity;

/* The log of the squared distance from the directions. The profile has the right length. */
double familiarity_distance(const Familiarity *familiarity, const uint8_t *profile);

/* What to add to the score that an accept needs. */
double familiarity_margin(const Familiarity *familiarity, Span profile);

void familiarity_write(const Familiarity *familiarity, Writer *writer);
void familiarity_read(Familiarity *familiarity, Reader *reader);
