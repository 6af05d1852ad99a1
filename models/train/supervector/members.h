/* The members of the cohort. Most are training speakers' means. The rest are their recordings
 * played too slow or too fast: without such neighbours, any two very deep or very high voices would
 * pass for each other, as would two recordings given at the wrong sample rate. */
#pragma once

#include "models/evidence/supervector/cohort.h"
#include "models/evidence/supervector/embedder.h"
#include "models/train/data/training.h"

/* `means` holds a supervector for each speaker, in random order. Destroy the cohort even after a
 * failure. */
MUST_CHECK bool members_embed(const Training *training, Background background,
                              const Embedder *embedder, const ByteMatrix *means,
                              EmbeddedCohort *cohort, Error *error);
