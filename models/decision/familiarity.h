/* How like an enrollment is to those that a calibration was made on. Voices that share something
 * foreign to it, such as a microphone, a language or a short list of words, score high against each
 * other, and its error rates say nothing about them. Such a voiceprint needs a higher score. */
#pragma once

#include "common/base/bytes.h"

enum {
    PROFILE_MAX_BYTES = 1024,
    FAMILIAR_DIRECTIONS = 32
};

/* What is judged of an enrollment. Neither measure depends much on its length. */
typedef struct {
    /* For each Gaussian, the root of its share of the speech. Familiar ones lie near a few
     * directions from their mean. Empty where the scorer keeps no profile. */
    Span shares;
    float noise; /* their sum of squared errors, from the choice of words */

    /* How alike two halves of the speech sound. Whatever is foreign adds to it. */
    float steadiness;
} Profile;

/* Of a measure, among new, familiar voices. */
typedef struct {
    float mean;
    float deviation;
} Usual;

typedef struct {
    size_t length; /* of the shares; 0 where nothing is known, and no margin is added */
    float mean[PROFILE_MAX_BYTES];
    float directions[PROFILE_MAX_BYTES][FAMILIAR_DIRECTIONS]; /* in columns: orthonormal, or zero */
    Usual distance;
    Usual steadiness;
} Familiarity;

/* The log of the shares' squared distance from the directions. They have the right length. */
double familiarity_distance(const Familiarity *familiarity, Profile profile);

/* What to add to the score that an accept needs. */
double familiarity_margin(const Familiarity *familiarity, Profile profile);

void familiarity_write(const Familiarity *familiarity, Writer *writer);
void familiarity_read(Familiarity *familiarity, Reader *reader);
