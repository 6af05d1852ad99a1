/* Keeps the frames that are loud enough to be speech, and applies cepstral mean and variance
 * normalisation by the speech so far. The first seconds are held back until the threshold and the
 * means can be estimated; a decision needs that much speech anyway, so the wait delays none. */
#pragma once

#include "models/speech/features/detector.h"
#include "models/speech/features/frames.h"
#include "models/speech/features/plan.h"

typedef struct {
    const FrontEndPlan *plan;
    Detector detector;
    Moments moments;
    size_t warm_up_frames;
    size_t capacity;
    /* Rows before `read` are spent, those before `ready` are normalised speech, and the rest, up
     * to `count`, are held. */
    float *rows;
    float *levels_db;
    float *mel; /* a row beside each of those, if the plan has mel bands */
    size_t read, ready, count;
    size_t held_speech; /* how many held rows pass the present threshold */
} SpeechQueue;

MUST_CHECK bool speech_queue_init(SpeechQueue *queue, const FrontEndPlan *plan, Error *error);
void speech_queue_destroy(SpeechQueue *queue);

/* Forgets the levels and means, for another recording. */
void speech_queue_restart(SpeechQueue *queue);

/* Adds up to LANES rows. Fewer than LANES may be waiting to be read. */
void speech_queue_add(SpeechQueue *queue, Frames frames, const float *levels_db);

/* Stops holding anything back. */
void speech_queue_flush(SpeechQueue *queue);

size_t speech_queue_ready(const SpeechQueue *queue);

/* Takes ready rows, which last until the next change to the queue. */
Frames speech_queue_take(SpeechQueue *queue, size_t count);
