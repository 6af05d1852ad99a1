/* The default recipe's scorer: the dot product of two embeddings, normalised against the cohort
 * from the call's side (Tnorm) and from the voiceprint's (Znorm). Its section of a model is the
 * embedder, the number of cohort members, and their embeddings. */
#pragma once

#include "models/evidence/scorer.h"

extern const Scorer SUPERVECTOR_SCORER;
