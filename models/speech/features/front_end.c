#include "models/speech/features/front_end.h"

#include <string.h>

#include "common/base/memory.h"
#include "models/speech/caller/caller.h"
#include "models/speech/features/dynamics.h"
#include "models/speech/features/sources.h"
#include "models/speech/features/speech_queue.h"

enum {
    REMEMBERED_BLOCKS = 16 /* more than the two steps by which a frame is queued late */
};

/* How far one recording has come. */
typedef struct {
    const int16_t *unbuffered; /* the rest of the latest block */
    size_t unbuffered_samples;
    size_t added_blocks;
    uint16_t echoes[REMEMBERED_BLOCKS]; /* of the latest blocks */
    size_t buffered_samples;
    size_t measured_frames;
    size_t queued_frames;
    bool read;
    bool finished;
    bool drained;
} Position;

struct FrontEnd {
    const FrontEndPlan *plan;
    Position at;
    Lanes levels_db[2]; /* of the block that `series` is about to give, and of the next */
    SpeechQueue queue;
    float *mel; /* of the former, if the plan has mel bands */
    int16_t *samples;
    Series series[];
};

static size_t mel_floats(const FrontEndPlan *plan)
{
    return plan->mel ? LANES * MEL_STRIDE : 0;
}

static size_t front_end_bytes(const FrontEndPlan *plan)
{
    return sizeof(FrontEnd) + plan->source_count * sizeof(Series) +
           mel_floats(plan) * sizeof(float) + sources_span_samples(plan) * sizeof(int16_t);
}

FrontEnd *front_end_new(const FrontEndPlan *plan, Error *error)
{
    FrontEnd *front_end = memory_new(1, front_end_bytes(plan), error);
    if (!front_end)
        return NULL;
    front_end->plan = plan;
    front_end->mel = (float *)(front_end->series + plan->source_count);
    front_end->samples = (int16_t *)(front_end->mel + mel_floats(plan));
    if (speech_queue_init(&front_end->queue, plan, error))
        return front_end;
    front_end_free(front_end);
    return NULL;
}

void front_end_free(FrontEnd *front_end)
{
    if (!front_end)
        return;
    speech_queue_destroy(&front_end->queue);
    memory_wipe_free(front_end, front_end_bytes(front_end->plan));
}

void front_end_restart(FrontEnd *front_end)
{
    front_end->at = (Position){0};
    memset(front_end->series, 0, front_end->plan->source_count * sizeof(Series));
    speech_queue_restart(&front_end->queue);
}

/* The whole frames among the buffered samples. */
static size_t buffered_frames(const FrontEnd *front_end)
{
    const FrontEndPlan *plan = front_end->plan;
    if (front_end->at.buffered_samples < plan->frame_samples)
        return 0;
    return 1 + (front_end->at.buffered_samples - plan->frame_samples) / plan->hop_samples;
}

static void measure_block(FrontEnd *front_end, size_t frames)
{
    const FrontEndPlan *plan = front_end->plan;
    Position *at = &front_end->at;
    Lanes sources[FEATURES_MAX];
    front_end->levels_db[0] = front_end->levels_db[1];
    if (frames > 0)
        sources_measure(plan, front_end->samples, sources, &front_end->levels_db[1]);
    dynamics_advance(plan, front_end->series, sources, frames, at->measured_frames == 0);
    at->measured_frames += frames;
    at->buffered_samples -= frames * plan->hop_samples;
    memmove(front_end->samples, front_end->samples + frames * plan->hop_samples,
            at->buffered_samples * sizeof(int16_t));
}

static bool is_echo(const Position *at, size_t sample)
{
    const unsigned echo = at->echoes[sample / GATE_BLOCK_SAMPLES % REMEMBERED_BLOCKS];
    return echo >> sample % GATE_BLOCK_SAMPLES / BLOCK_HOP_SAMPLES & 1;
}

/* Queues the frames that are not echo. */
static void queue_block(FrontEnd *front_end, size_t frames)
{
    const FrontEndPlan *plan = front_end->plan;
    float rows[LANES * FEATURES_MAX];
    float levels_db[LANES];
    size_t kept = 0;
    dynamics_features(plan, front_end->series, rows);
    for (size_t f = 0; f < frames; f++) {
        const size_t start = front_end->at.queued_frames++ * plan->hop_samples;
        if (is_echo(&front_end->at, start + BLOCK_HOP_SAMPLES / 2))
            continue;
        if (kept != f)
            memcpy(rows + kept * plan->stride, rows + f * plan->stride,
                   plan->stride * sizeof *rows);
        if (kept != f && plan->mel)
            memcpy(front_end->mel + kept * MEL_STRIDE, front_end->mel + f * MEL_STRIDE,
                   MEL_STRIDE * sizeof(float));
        levels_db[kept++] = front_end->levels_db[0].lane[f];
    }
    if (kept > 0)
        speech_queue_add(&front_end->queue, (Frames){rows, kept, .mel = front_end->mel}, levels_db);
}

/* Measures a block of the buffered frames, which completes the deltas of the block before them. */
static void step(FrontEnd *front_end)
{
    const size_t waiting = front_end->at.measured_frames - front_end->at.queued_frames;
    float mel[LANES * MEL_STRIDE];
    if (front_end->plan->mel)
        sources_measure_mel(front_end->plan, front_end->samples, mel);
    measure_block(front_end, MIN(buffered_frames(front_end), LANES));
    if (waiting > 0)
        queue_block(front_end, waiting);
    memcpy(front_end->mel, mel, mel_floats(front_end->plan) * sizeof *mel);
}

void front_end_add(FrontEnd *front_end, const SpeechBlock *block)
{
    Position *at = &front_end->at;
    at->unbuffered = block->samples;
    at->unbuffered_samples = GATE_BLOCK_SAMPLES;
    at->echoes[at->added_blocks++ % REMEMBERED_BLOCKS] = block->echo;
}

static void buffer_samples(FrontEnd *front_end)
{
    Position *at = &front_end->at;
    const size_t room = sources_span_samples(front_end->plan) - at->buffered_samples;
    const size_t count = MIN(at->unbuffered_samples, room);
    memcpy(front_end->samples + at->buffered_samples, at->unbuffered, count * sizeof(int16_t));
    at->buffered_samples += count;
    at->unbuffered += count;
    at->unbuffered_samples -= count;
    if (count == room)
        step(front_end);
}

void front_end_finish(FrontEnd *front_end)
{
    front_end->at.finished = true;
}

static void drain_block(FrontEnd *front_end)
{
    Position *at = &front_end->at;
    step(front_end);
    at->drained = at->queued_frames == at->measured_frames;
    if (at->drained)
        speech_queue_flush(&front_end->queue);
}

Frames front_end_read(FrontEnd *front_end)
{
    Position *at = &front_end->at;
    while (at->unbuffered_samples > 0 && speech_queue_ready(&front_end->queue) < LANES)
        buffer_samples(front_end);
    while (at->finished && !at->drained && speech_queue_ready(&front_end->queue) < LANES)
        drain_block(front_end);
    const size_t ready = speech_queue_ready(&front_end->queue);
    const size_t count = ready >= LANES ? LANES : at->drained ? ready : 0;
    Frames frames = speech_queue_take(&front_end->queue, count);
    frames.first = !at->read;
    at->read |= count > 0;
    return frames;
}

size_t front_end_pending_frames(const FrontEnd *front_end)
{
    return speech_queue_ready(&front_end->queue) + front_end->queue.held_speech;
}

static void read_into(FrontEnd *front_end, bool mel, float *rows, size_t *count)
{
    const size_t stride = mel ? MEL_STRIDE : front_end->plan->stride;
    for (Frames frames; (frames = front_end_read(front_end)).count > 0; *count += frames.count)
        memcpy(rows + *count * stride, mel ? frames.mel : frames.rows,
               frames.count * stride * sizeof *rows);
}

static bool run(const FrontEndPlan *plan, bool mel, const int16_t *samples, size_t count,
                float **rows, size_t *frames, Error *error)
{
    const size_t blocks = count / GATE_BLOCK_SAMPLES + 1;
    const size_t most_frames = blocks * GATE_BLOCK_SAMPLES / plan->hop_samples + LANES;
    CallerSpeech *speech = caller_speech_new(plan->gate, blocks, error);
    FrontEnd *front_end = speech ? front_end_new(plan, error) : NULL;
    *frames = 0;
    *rows = front_end
                ? memory_new(most_frames * (mel ? MEL_STRIDE : plan->stride), sizeof **rows, error)
                : NULL;
    if (*rows) {
        for (size_t used = 0; used < count;)
            used += caller_speech_push(speech, samples + used, NULL, count - used);
        caller_speech_finish(speech);
        for (const SpeechBlock *block; (block = caller_speech_read(speech));) {
            front_end_add(front_end, block);
            read_into(front_end, mel, *rows, frames);
        }
        front_end_finish(front_end);
        read_into(front_end, mel, *rows, frames);
    }
    if (*rows && !caller_speech_check(speech, error)) {
        free(*rows);
        *rows = NULL;
    }
    front_end_free(front_end);
    caller_speech_free(speech);
    return *rows != NULL;
}

bool front_end_run(const FrontEndPlan *plan, const int16_t *samples, size_t count, float **rows,
                   size_t *frames, Error *error)
{
    return run(plan, false, samples, count, rows, frames, error);
}

bool front_end_run_mel(const FrontEndPlan *plan, const int16_t *samples, size_t count, float **rows,
                       size_t *frames, Error *error)
{
    return run(plan, true, samples, count, rows, frames, error);
}
