/* The scorer of a model with a network. It feeds the speech both to the network and to the recipe's
 * own scorer, and gives a weighted mean of their normalised scores. Its raw score is the cosine of
 * the network's embeddings. */
#pragma once

#include "models/evidence/network/back_end.h"
#include "models/evidence/scorer.h"

/* Its `read` needs the base's `inner` scorer, and a plan with mel bands. */
extern const Scorer NETWORK_SCORER;

/* `network` is as network_write gave it. */
void network_scorer_write(Span network, const BackEnd *back_end, double inner_weight,
                          Writer *section);

typedef struct {
    size_t dimensions;
    size_t cohort;
    double inner_weight;
} NetworkSummary;

/* `context` is what the scorer's `read` gave. */
NetworkSummary network_scorer_summary(const void *context);

/* The network's part of a voiceprint's view. */
Neighbourhood network_scorer_voice(const void *context, const void *voice, Embedding *embedding);

/* The network's part of a call's state, as of the latest look. */
const VoicePoint *network_scorer_point(const void *state);
