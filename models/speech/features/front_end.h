/* Feature extraction: blocks of the caller's speech in, normalised frames out. Its memory is fixed.
 */
#pragma once

#include "models/speech/caller/speech_block.h"
#include "models/speech/features/frames.h"
#include "models/speech/features/plan.h"

typedef struct FrontEnd FrontEnd;

/* The plan must outlive it. */
MUST_CHECK FrontEnd *front_end_new(const FrontEndPlan *plan, Error *error);

/* Takes NULL. */
void front_end_free(FrontEnd *front_end);

/* Appends a block, which must last until the front end has been read dry. Do that before each. */
void front_end_add(FrontEnd *front_end, const SpeechBlock *block);

/* The next LANES frames, or none; fewer only after front_end_finish. They last until the next call
 * on the front end. */
Frames front_end_read(FrontEnd *front_end);

/* Ends the recording, so that reading gives all that is left. */
void front_end_finish(FrontEnd *front_end);

/* Starts another recording, with nothing learnt from the last. */
void front_end_restart(FrontEnd *front_end);

/* The frames of speech not read yet; an estimate until front_end_finish. */
size_t front_end_pending_frames(const FrontEnd *front_end);

/* All of the caller's speech in a recording. On success the caller frees `*rows`, which may hold no
 * frames. Rows of zeros fill their last block of LANES. */
MUST_CHECK bool front_end_run(const FrontEndPlan *plan, const int16_t *samples, size_t count,
                              float **rows, size_t *frames, Error *error);

/* The same for the plan's mel bands. */
MUST_CHECK bool front_end_run_mel(const FrontEndPlan *plan, const int16_t *samples, size_t count,
                                  float **rows, size_t *frames, Error *error);
