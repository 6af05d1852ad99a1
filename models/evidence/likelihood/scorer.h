/* The papers' scorer: MAP-adapted means, the mean log likelihood ratio over each frame's top
 * Gaussians, and Tnorm. */
#pragma once

#include "models/evidence/scorer.h"

extern const Scorer LIKELIHOOD_SCORER;
