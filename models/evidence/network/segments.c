#include "models/evidence/network/segments.h"

#include <string.h>

#include "common/base/memory.h"

/* Adds the pending frames to `sum`, unless they are too few to embed. */
static bool add_pending(Segments *segments, EmbeddingSum *sum, Error *error)
{
    const size_t frames = segments->pending_frames;
    if (frames < SEGMENT_LEAST_FRAMES)
        return true;
    if (segments->previewed_frames != frames &&
        !network_embed(segments->network, segments->pending, frames, &segments->preview, error))
        return false;
    segments->previewed_frames = frames;
    embedding_add(&sum->sum, (float)frames, &segments->preview);
    sum->frames += frames;
    return true;
}

static bool complete(Segments *segments, Error *error)
{
    if (!add_pending(segments, &segments->total, error))
        return false;
    segments->pending_frames = segments->previewed_frames = 0;
    return true;
}

bool segments_add(Segments *segments, const float *mel, size_t frames, Error *error)
{
    segments->recording_frames += frames;
    for (size_t f = 0; f < frames; f++) {
        memcpy(segments->pending + segments->pending_frames++ * MEL_STRIDE, mel + f * MEL_STRIDE,
               MEL_STRIDE * sizeof *mel);
        if (segments->pending_frames == SEGMENT_FRAMES && !complete(segments, error))
            return false;
    }
    return true;
}

bool segments_end_recording(Segments *segments, Error *error)
{
    const bool is_clip = segments->recording_frames < SEGMENT_FRAMES;
    segments->recording_frames = 0;
    return is_clip || complete(segments, error);
}

bool segments_sum(Segments *segments, EmbeddingSum *sum, Error *error)
{
    *sum = segments->total;
    return add_pending(segments, sum, error);
}
