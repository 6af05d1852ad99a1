/* From evidence to a verdict. All precedence between findings is here, and it has no state. */
#pragma once

#include "models/decision/policy.h"

/* Whether there is enough fit speech for a score. */
bool evidence_is_scorable(const Evidence *evidence);

/* The first of these that applies gives the verdict:
 *
 *   1. a lock on the claimed id      inconclusive, and no score is given away
 *   2. a watchlist hit               reject
 *   3. an id that is not enrolled    inconclusive
 *   4. unfit or unanalysed audio     inconclusive
 *   5. too little speech             inconclusive
 *   6. a replay, unless a retry      reject
 *   7. the voice                     by the score, or by an enrollment's checks
 *
 * An accept also needs the whole watchlist to have been compared. A lock spares an attempt that it
 * has already counted, except from being accepted. */
Verdict decide(const Evidence *evidence, Policy policy);

enum {
    PASSING_RATE_COUNT = 9
};

/* The false-accept rates that a report compares, laxest first. */
extern const double PASSING_RATES[PASSING_RATE_COUNT];

/* The strictest of those at which the evidence would be accepted; 0 if none. */
double decide_passing_rate(const Evidence *evidence, Policy policy);
