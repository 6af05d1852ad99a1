/* An even sample of a call's frames, of fixed size however long the call is. Neighbouring frames
 * overlap, so thinning them loses little. */
#pragma once

#include "models/features/front_end.h"

typedef struct Excerpt Excerpt;

MUST_CHECK Excerpt *excerpt_new(const FrontEndPlan *plan, Error *error);

/* Wipes it. Takes NULL. */
void excerpt_free(Excerpt *excerpt);

void excerpt_add(Excerpt *excerpt, Frames frames);
size_t excerpt_frames(const Excerpt *excerpt);

/* Writes `count` rows, from frame `first`, at the plan's stride. */
void excerpt_read(const Excerpt *excerpt, size_t first, size_t count, float *rows);
