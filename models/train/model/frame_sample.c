#include "models/train/model/frame_sample.h"

#include <string.h>

#include "common/base/memory.h"
#include "common/base/parallel.h"
#include "common/console/progress.h"
#include "models/speech/features/front_end.h"
#include "models/train/line/line.h"

enum {
    LEAST_QUOTA = 100,
    SIMULATED_SAMPLES = 10 * AUDIO_RATE_HZ
};

typedef struct {
    size_t recording;
    size_t frames;
} Slot;

typedef struct {
    const Training *training;
    Treatment treatment;
    Slot *slots; /* slot i fills the rows from i * quota */
    size_t slot_count;
    size_t quota;
    FrameSet *frames;
    Progress progress;
} Job;

/* Every speaker's first recording, then every second one, and so on, for as long as each can have
 * a useful quota. */
static void choose_recordings(Job *job, Sex sex)
{
    const Training *training = job->training;
    const size_t most = training->recipe->ubm.frames / LEAST_QUOTA;
    for (size_t round = 0, before = SIZE_MAX; job->slot_count != before; round++) {
        before = job->slot_count;
        for (size_t place = 0; place < training->speakers.count && job->slot_count < most;
             place++) {
            const Speaker *speaker = training_speaker(training, place);
            if (round < speaker->recording_count && (sex == SEX_UNKNOWN || speaker->sex == sex))
                job->slots[job->slot_count++].recording = speaker->first_recording + round;
        }
    }
    job->quota = training->recipe->ubm.frames / MAX(job->slot_count, 1);
}

static bool fill_slot(void *context, size_t item, size_t worker, Error *error)
{
    (void)worker;
    Job *job = context;
    const Training *training = job->training;
    Slot *slot = &job->slots[item];
    Rng rng = training_rng(training, DRAW_FRAMES, slot->recording + 1);
    const bool simulated = rng_uniform(&rng, 0, 1) < training->recipe->ubm.simulated_share;
    Audio audio;
    if (!recording_read(&training->corpus->recordings[slot->recording], &audio, error))
        return false;
    if (simulated) /* a line costs more than all the rest, and few of its frames are wanted */
        audio.count =
            MIN(audio.count, MAX(SIMULATED_SAMPLES, 3 * job->quota * training->plan->hop_samples));
    float *rows = NULL;
    size_t count = 0;
    const bool done =
        (!simulated || line_simulate(training->noise, &rng, audio.samples, audio.count, error)) &&
        front_end_run(training->plan, audio.samples, audio.count, &rows, &count, error);
    if (done && count > 0 && training->normaliser)
        normaliser_apply(training->normaliser, job->treatment, rows, count);
    const size_t stride = job->frames->stride;
    slot->frames = MIN(count, job->quota);
    for (size_t i = 0; done && i < slot->frames; i++)
        memcpy(job->frames->rows + (item * job->quota + i) * stride,
               rows + i * count / slot->frames * training->plan->stride, stride * sizeof *rows);
    free(rows);
    free(audio.samples);
    progress_advance(&job->progress, 1);
    return done;
}

/* Closes the gaps between slots, putting each row in a random place as it goes. */
static void pack_and_shuffle(const Job *job)
{
    FrameSet *frames = job->frames;
    const size_t row_bytes = frames->stride * sizeof(float);
    Rng rng = training_rng(job->training, DRAW_FRAMES, 0);
    for (size_t s = 0; s < job->slot_count; s++) {
        for (size_t i = 0; i < job->slots[s].frames; i++) {
            float row[FEATURES_MAX];
            float *place = frames->rows + rng_below(&rng, frames->count + 1) * frames->stride;
            memcpy(row, frames->rows + (s * job->quota + i) * frames->stride, row_bytes);
            memmove(frames->rows + frames->count++ * frames->stride, place, row_bytes);
            memcpy(place, row, row_bytes);
        }
    }
    memset(frames->rows + frames->count * frames->stride, 0, LANES * row_bytes);
}

bool frame_sample(const Training *training, Sex sex, Treatment treatment, FrameSet *frames,
                  Error *error)
{
    *frames = (FrameSet){.stride = training->plan->stride};
    Job job = {.training = training, .treatment = treatment, .frames = frames};
    bool done = (job.slots = memory_new(training->corpus->recording_count, sizeof(Slot), error)) &&
                (frames->rows = memory_new(training->recipe->ubm.frames + LANES,
                                           frames->stride * sizeof(float), error));
    if (done) {
        choose_recordings(&job, sex);
        progress_start(&job.progress, "Reading speech", job.slot_count);
        done = parallel_for(training->threads, job.slot_count, fill_slot, &job, error);
        progress_finish(&job.progress);
    }
    if (done)
        pack_and_shuffle(&job);
    else
        free(frames->rows);
    free(job.slots);
    return done;
}
