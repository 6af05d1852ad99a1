/* Cuts a stream of speech into segments of 3 s, and runs each through the network once. The mean of
 * their embeddings stands for the speech. Cuts depend on the count of frames alone. */
#pragma once

#include "models/evidence/network/network.h"
#include "models/speech/features/frames.h"
#include "models/speech/features/plan.h"

/* Embeddings, each weighted by its frames. */
typedef struct {
    Embedding sum;
    size_t frames;
} EmbeddingSum;

/* Start it zeroed, but for the network. */
typedef struct {
    const Network *network;
    EmbeddingSum total;
    size_t recording_frames;
    size_t pending_frames;
    size_t previewed_frames; /* how many of those `preview` is of */
    Embedding preview;
    float pending[SEGMENT_FRAMES * MEL_STRIDE];
} Segments;

MUST_CHECK bool segments_add(Segments *segments, const float *mel, size_t frames, Error *error);

/* Completes the segment under way, unless the whole recording was shorter than one: such clips
 * share segments. */
MUST_CHECK bool segments_end_recording(Segments *segments, Error *error);

/* All the speech so far, with the segment under way. Asking changes no later result. */
MUST_CHECK bool segments_sum(Segments *segments, EmbeddingSum *sum, Error *error);
