/* Makes an enrollment's profile. Split-half analysis: alternate stretches of the speech go to two
 * halves, to tell what stays the same through the enrollment from what comes with its words. */
#pragma once

#include "models/evidence/scorer.h"
#include "models/evidence/supervector/embedder.h"

typedef struct Profiler Profiler;

/* The embedder must outlive it. */
MUST_CHECK Profiler *profiler_new(const Embedder *embedder, Background background, Error *error);

/* Wipes it. Takes NULL. */
void profiler_free(Profiler *profiler);

/* Allocates nothing. */
void profiler_add(Profiler *profiler, Frames frames);

/* Writes the profile of the frames so far. They count for `share` beside `earlier`, if that is not
 * NULL. */
void profiler_write(const Profiler *profiler, const Profile *earlier, double share, Writer *writer);

/* The profile points into the reader's bytes. */
Profile profile_read(const Embedder *embedder, Reader *reader);
