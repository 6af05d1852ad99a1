/* Channel compensation of a stretch of frames: cepstral mean normalisation, with either variance
 * normalisation or spectral flooring. The two suit different lines, so their errors differ. */
#pragma once

#include "models/speech/features/plan.h"

typedef struct Normaliser Normaliser;

/* Both remove the mean of every spectral feature, and leave pitch and voicing alone. */
typedef enum {
    TREATMENT_LEVELLED, /* scales them to unit variance */
    TREATMENT_FLOORED,  /* hides what is quiet for its band, as noise and echo would */
    TREATMENTS
} Treatment;

/* The floor lies `floor_db` under each band's mean power. The plan must outlive the normaliser,
 * which is immutable. Release it with free(). */
MUST_CHECK Normaliser *normaliser_new(const FrontEndPlan *plan, double floor_db, Error *error);

/* Rewrites at least one of the plan's rows. Rows of zeros must fill their last block of LANES. */
void normaliser_apply(const Normaliser *normaliser, Treatment treatment, float *rows, size_t count);
