/* Feature extraction: samples in, normalised frames of speech out. It works on fixed blocks of
 * LANES frames, so the output cannot depend on how the samples arrive. Its memory is fixed. */
#pragma once

#include "models/speech/features/plan.h"

typedef struct FrontEnd FrontEnd;

/* Frames of speech, the plan's stride apart. */
typedef struct {
    const float *rows;
    size_t count;
    bool first; /* of their recording */
} Frames;

/* The plan must outlive it. */
MUST_CHECK FrontEnd *front_end_new(const FrontEndPlan *plan, Error *error);

/* Takes NULL. */
void front_end_free(FrontEnd *front_end);

/* Takes samples up to the end of a block, and returns how many. Read it dry before each push. */
MUST_CHECK size_t front_end_push(FrontEnd *front_end, const int16_t *samples, size_t count);

/* The next LANES frames, or none; fewer only after front_end_finish. They last until the next call
 * on the front end. */
Frames front_end_read(FrontEnd *front_end);

/* Ends the recording, so that reading gives all that is left. */
void front_end_finish(FrontEnd *front_end);

/* Starts another recording, with nothing learnt from the last. */
void front_end_restart(FrontEnd *front_end);

/* The gate that it feeds with every sample. */
Gate *front_end_gate(const FrontEnd *front_end);

/* The samples that must come before any more frames can. */
size_t front_end_wanted_samples(const FrontEnd *front_end);

/* The frames of speech not read yet; an estimate until front_end_finish. */
size_t front_end_pending_frames(const FrontEnd *front_end);

/* All the speech of a recording. On success the caller frees `*rows`, which may hold no frames.
 * Rows of zeros fill their last block of LANES. */
MUST_CHECK bool front_end_run(const FrontEndPlan *plan, const int16_t *samples, size_t count,
                              float **rows, size_t *frames, Error *error);
