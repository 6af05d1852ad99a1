#include "models/train/supervector/pieces.h"

#include <math.h>

#include "common/base/memory.h"
#include "common/base/parallel.h"
#include "common/console/progress.h"
#include "models/train/data/speaker_audio.h"
#include "models/train/supervector/cutting.h"

enum {
    SAMPLES_PER_ROUND = 24 * AUDIO_RATE_HZ, /* each this much audio gives `copies` pieces */
    FIRST_SAMPLES = 40 * AUDIO_RATE_HZ,
    MOST_SESSION_GROUPS = 8
};
static const size_t WHOLE = SIZE_MAX; /* in place of a piece's number */
static const double LEAST_SPEECH_SECONDS = 1;

typedef struct {
    const Training *training;
    Background background;
    const Embedder *embedder;
    size_t quota;   /* of pieces for each speaker */
    int8_t **slots; /* [speaker][quota], filled from the start */
    Progress progress;
} Job;

/* One speaker's part of the job. */
typedef struct {
    const Job *job;
    Rng rng;
    int8_t **slots;
    size_t count;
} Cutter;

typedef struct {
    int8_t *offsets;
    size_t stride;
} Keeper;

static void keep_offset(void *context, size_t gaussian, float count, const float *offset)
{
    (void)count;
    const Keeper *keeper = context;
    for (size_t d = 0; d < keeper->stride; d++)
        keeper->offsets[gaussian * keeper->stride + d] =
            (int8_t)lrintf(MIN(MAX(offset[d], -INT8_MAX), INT8_MAX));
}

static bool keep_offsets(Cutter *cutter, const FrameStats *stats, Error *error)
{
    const Embedder *embedder = cutter->job->embedder;
    int8_t *offsets = memory_new(embedder->gaussians, embedder->stride, error);
    if (!offsets)
        return false;
    cutter->slots[cutter->count++] = offsets;
    embedder_visit(embedder, stats, keep_offset, &(Keeper){offsets, embedder->stride});
    return true;
}

static bool add_piece(Cutter *cutter, Audio audio, size_t number, Error *error)
{
    const Training *training = cutter->job->training;
    FrameStats *stats = frame_stats_new(cutter->job->background, error);
    double seconds = 0;
    const bool done =
        stats &&
        (number == WHOLE ? cutting_gather_whole(training, audio, stats, &seconds, error)
                         : cutting_gather_piece(training, audio, number, &cutter->rng, stats,
                                                &seconds, error)) &&
        (seconds < LEAST_SPEECH_SECONDS || keep_offsets(cutter, stats, error));
    frame_stats_free(stats);
    return done;
}

/* Real repeat calls show what no simulation can, so every session gives pieces. */
static bool cut_speaker(void *context, size_t place, size_t worker, Error *error)
{
    (void)worker;
    Job *job = context;
    const Corpus *corpus = job->training->corpus;
    const Speaker *speaker = training_speaker(job->training, place);
    const size_t copies = job->training->recipe->supervector.copies;
    const size_t short_quota = job->quota - 1;
    const size_t groups =
        MIN(speaker_sessions(corpus, speaker), MIN(MOST_SESSION_GROUPS, short_quota / 2));
    Cutter cutter = {job, training_rng(job->training, DRAW_SCORER, place + 1),
                     job->slots + place * job->quota, 0};
    bool done = true;
    for (size_t group = 0; done && group < groups; group++) {
        Audio audio;
        done = speaker_audio(corpus, speaker, (Sessions){groups, group}, &audio, error);
        if (done && group == 0)
            done = add_piece(&cutter, (Audio){audio.samples, MIN(audio.count, FIRST_SAMPLES)},
                             WHOLE, error);
        const size_t wanted = copies * howmany(audio.count, SAMPLES_PER_ROUND);
        for (size_t i = 0; done && i < MIN(wanted, short_quota / groups); i++)
            done = add_piece(&cutter, audio, i, error);
        free(audio.samples);
    }
    progress_advance(&job->progress, 1);
    return done;
}

/* Closes the gaps between speakers, and drops those with a single piece. */
static void pack(Pieces *pieces, size_t speakers, size_t quota)
{
    size_t count = 0;
    for (size_t s = 0; s < speakers; s++) {
        int8_t **slots = pieces->offsets + s * quota;
        if (!slots[1]) {
            free(slots[0]);
            slots[0] = NULL;
            continue;
        }
        for (size_t i = 0; i < quota && slots[i]; i++)
            pieces->offsets[count++] = slots[i];
        pieces->speakers.starts[++pieces->speakers.count] = count;
    }
}

bool pieces_collect(const Training *training, Background background, const Embedder *embedder,
                    Pieces *pieces, Error *error)
{
    const size_t most = training->recipe->supervector.pieces;
    const size_t speakers =
        MIN(training->speakers.count, most / (training->recipe->supervector.copies + 1));
    Job job = {training, background, embedder, .quota = most / speakers};
    *pieces = (Pieces){0};
    if (!(pieces->speakers.starts = memory_new(speakers + 1, sizeof(size_t), error)) ||
        !(pieces->offsets = job.slots = memory_new(most, sizeof *job.slots, error)))
        return false;
    progress_start(&job.progress, "Simulating calls", speakers);
    const bool done = parallel_for(training->threads, speakers, cut_speaker, &job, error);
    progress_finish(&job.progress);
    pack(pieces, speakers, job.quota);
    if (done && pieces->speakers.count < 2)
        return error_set(error, "fewer than two of the speakers to train on have a few seconds of "
                                "speech in one session");
    return done;
}

void pieces_destroy(Pieces *pieces)
{
    for (size_t p = 0; pieces->offsets && p < classes_rows(pieces->speakers); p++)
        free(pieces->offsets[p]);
    free(pieces->offsets);
    free(pieces->speakers.starts);
}
