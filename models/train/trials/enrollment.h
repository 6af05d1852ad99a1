/* Voiceprints for offline trials. Unlike the daemon's, they are made from any audio that can be
 * scored, so that a list of short enrollments can still be measured. */
#pragma once

#include "models/engine/call.h"
#include "models/train/corpus/corpus.h"

/* What all offline scoring shares. */
typedef struct {
    const Model *model;
    size_t search_width; /* as in CallOptions */
    double false_accept_rate;
    double max_speech_seconds;    /* of each test; 0 for all of it */
    const CustomerCohort *cohort; /* may be NULL */
    size_t threads;
} TrialSettings;

typedef struct {
    Voiceprint *voiceprint; /* NULL if the audio cannot be scored */
    Profile profile;        /* the voiceprint's */
    bool refused;    /* the daemon would refuse the audio, for its length, quality or voices */
    bool two_voices; /* so no claim to it is decided, and it stays out of the cohort */
    double speech_seconds;
} Enrollment;

/* On success the caller frees the voiceprint. */
MUST_CHECK bool enroll_audio(const TrialSettings *settings, Audio audio, Sex sex,
                             Enrollment *enrollment, Error *error);

/* One for each of the corpus's speakers, from all their recordings. */
MUST_CHECK Enrollment *enroll_corpus(const TrialSettings *settings, const Corpus *corpus,
                                     Error *error);

/* Takes NULL. */
void enrollments_free(Enrollment *enrollments, size_t count);
