#include "models/speech/features/speech_queue.h"

#include <assert.h>
#include <string.h>

#include "common/base/memory.h"

static size_t mel_stride(const SpeechQueue *queue)
{
    return queue->plan->mel ? MEL_STRIDE : 0;
}

/* One allocation holds the sums, the squares, the rows, the levels and the mel bands. */
static size_t queue_floats(const SpeechQueue *queue)
{
    return (2 + queue->capacity) * queue->plan->stride + queue->capacity * (1 + mel_stride(queue));
}

bool speech_queue_init(SpeechQueue *queue, const FrontEndPlan *plan, Error *error)
{
    const size_t warm_up_frames = howmany(plan->config.warm_up_ms, plan->config.hop_ms);
    *queue = (SpeechQueue){.plan = plan,
                           .warm_up_frames = warm_up_frames,
                           .capacity = warm_up_frames * 3 / 2 + 2 * LANES};
    float *floats = memory_new(queue_floats(queue), sizeof *floats, error);
    if (!floats)
        return false;
    queue->moments =
        (Moments){floats, floats + plan->stride, plan->centre_mask, plan->scale_mask, 0};
    queue->rows = floats + 2 * plan->stride;
    queue->levels_db = queue->rows + queue->capacity * plan->stride;
    queue->mel = queue->levels_db + queue->capacity;
    return true;
}

void speech_queue_destroy(SpeechQueue *queue)
{
    if (queue->rows)
        memory_wipe_free(queue->moments.sums, queue_floats(queue) * sizeof(float));
}

void speech_queue_restart(SpeechQueue *queue)
{
    memset(queue->moments.sums, 0, 2 * queue->plan->stride * sizeof(float));
    queue->moments.count = 0;
    queue->detector = (Detector){0};
    queue->read = queue->ready = queue->count = queue->held_speech = 0;
}

static float *row_at(const SpeechQueue *queue, size_t index)
{
    return queue->rows + index * queue->plan->stride;
}

static Frames frames_at(const SpeechQueue *queue, size_t index, size_t count)
{
    return (Frames){row_at(queue, index), count, .mel = queue->mel + index * mel_stride(queue)};
}

static void put_frames(SpeechQueue *queue, size_t index, Frames frames)
{
    memmove(row_at(queue, index), frames.rows, frames.count * queue->plan->stride * sizeof(float));
    if (queue->plan->mel)
        memmove(queue->mel + index * MEL_STRIDE, frames.mel,
                frames.count * MEL_STRIDE * sizeof(float));
}

void speech_queue_flush(SpeechQueue *queue)
{
    const FrontEndPlan *plan = queue->plan;
    const float threshold_db = detector_threshold_db(&queue->detector, &plan->config);
    size_t kept = queue->ready;
    for (size_t i = queue->ready; i < queue->count; i++) {
        if (queue->levels_db[i] < threshold_db)
            continue;
        if (kept != i)
            put_frames(queue, kept, frames_at(queue, i, 1));
        kept++;
    }
    if (kept > queue->ready)
        plan->analysis->normalise(&queue->moments, row_at(queue, queue->ready), kept - queue->ready,
                                  plan->stride);
    queue->ready = queue->count = kept;
    queue->held_speech = 0;
}

static bool is_warm(SpeechQueue *queue)
{
    if (queue->moments.count > 0)
        return true;
    const float threshold_db = detector_threshold_db(&queue->detector, &queue->plan->config);
    queue->held_speech = 0;
    for (size_t i = 0; i < queue->count; i++)
        queue->held_speech += queue->levels_db[i] >= threshold_db;
    return queue->held_speech >= queue->warm_up_frames || queue->count + LANES > queue->capacity;
}

void speech_queue_add(SpeechQueue *queue, Frames frames, const float *levels_db)
{
    if (queue->read > 0) {
        /* Once anything has been read, nothing is held. */
        queue->ready = queue->count = speech_queue_ready(queue);
        put_frames(queue, 0, frames_at(queue, queue->read, queue->count));
        queue->read = 0;
    }
    assert(queue->count + frames.count <= queue->capacity);
    put_frames(queue, queue->count, frames);
    for (size_t i = 0; i < frames.count; i++) {
        detector_add(&queue->detector, levels_db[i]);
        queue->levels_db[queue->count++] = levels_db[i];
    }
    if (is_warm(queue))
        speech_queue_flush(queue);
}

size_t speech_queue_ready(const SpeechQueue *queue)
{
    return queue->ready - queue->read;
}

Frames speech_queue_take(SpeechQueue *queue, size_t count)
{
    queue->read += count;
    return frames_at(queue, queue->read - count, count);
}
