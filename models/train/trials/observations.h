/* Labelled scores to calibrate on. They come in conditions, such as clean and poor lines, and the
 * calibration is made to hold for each sex in each condition. */
#pragma once

#include "models/train/corpus/trials.h"
#include "models/train/trials/outcome.h"

enum {
    CONDITIONS_MAX = 16,
    SEXES = SEX_MALE + 1
};

typedef enum {
    OBSERVED_IMPOSTOR,
    OBSERVED_TARGET,
} ObservedKind;

typedef struct {
    float score;
    float speech_seconds;
    uint8_t kind; /* an ObservedKind */
    uint8_t condition;
    uint8_t sex;
} Observation;

typedef struct {
    size_t condition;
    size_t place; /* among the condition's */
    float noise;
    float steadiness;
    uint8_t bytes[PROFILE_MAX_BYTES];
} SeenProfile;

/* Start it zeroed. */
typedef struct {
    Observation *items;
    size_t count;
    size_t capacity;
    size_t voiceprints[CONDITIONS_MAX][SEXES];
    size_t impostor_trials;
    double easy_share; /* of those, taken to be easier than any real impostor */
    size_t target_trials;

    SeenProfile *profiles; /* of the enrollments, where the scorer keeps them */
    size_t profile_count;
    size_t profile_capacity;
    size_t profile_length;
    size_t condition_profiles[CONDITIONS_MAX];
} Observations;

void observations_destroy(Observations *observations);

MUST_CHECK bool observations_add_enrollment(Observations *observations, size_t condition, Sex sex,
                                            const Enrollment *enrollment, Error *error);

/* `sex` is the claimed speaker's. A trial without a label or a score adds nothing. */
MUST_CHECK bool observations_add_trial(Observations *observations, size_t condition, Sex sex,
                                       Label label, const Outcome *outcome, Error *error);
