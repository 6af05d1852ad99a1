/* An enrollment list and a trial list, scored. */
#pragma once

#include "models/train/corpus/trials.h"
#include "models/train/trials/outcome.h"

typedef struct {
    Corpus *corpus;
    TrialList *list;
    Enrollment *enrollments; /* by speaker */
    Outcome *outcomes;       /* by trial */
} Experiment;

/* Reads both lists. Destroy the experiment even after a failure. */
MUST_CHECK bool experiment_read(Experiment *experiment, const char *enroll_path,
                                const char *trials_path, Error *error);

/* Notes on standard error the enrollments that the daemon would refuse. */
MUST_CHECK bool experiment_run(Experiment *experiment, const TrialSettings *settings, Error *error);

void experiment_destroy(Experiment *experiment);
