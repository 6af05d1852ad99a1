#include "models/train/model/likelihood.h"

#include "common/base/memory.h"
#include "common/base/parallel.h"
#include "common/console/progress.h"
#include "models/evidence/likelihood/adaptation.h"
#include "models/speech/features/front_end.h"
#include "models/train/data/speaker_audio.h"

/* Members should be like real enrollments, so they are the candidates with the most speech. */
enum {
    CANDIDATES_PER_MEMBER = 3
};

typedef struct {
    const Speaker *speaker;
    size_t frames;
    int8_t *offsets;
} Candidate;

typedef struct {
    const Training *training;
    const Ubm *ubm;
    Candidate *candidates;
    Progress progress;
} Job;

static bool adapt(const Job *job, Audio audio, Candidate *candidate, Error *error)
{
    const Training *training = job->training;
    const SearchSettings search = recipe_search(training->recipe);
    float *rows = NULL;
    if (!front_end_run(training->plan, audio.samples, audio.count, &rows, &candidate->frames,
                       error))
        return false;
    Statistics *statistics = statistics_new(job->ubm, adaptation_search(job->ubm, search),
                                            training->plan->stride, error);
    if (statistics)
        candidate->offsets = memory_new(job->ubm->gmm->gaussians, job->ubm->gmm->dimensions, error);
    if (candidate->offsets) {
        statistics_add(statistics, rows, candidate->frames);
        adaptation_estimate(statistics, NULL, training->recipe->scorer.relevance, NULL,
                            candidate->offsets);
    }
    statistics_free(statistics);
    free(rows);
    return candidate->offsets != NULL;
}

static bool adapt_candidate(void *context, size_t item, size_t worker, Error *error)
{
    (void)worker;
    Job *job = context;
    Audio audio;
    if (!speaker_audio(job->training->corpus, job->candidates[item].speaker, SESSIONS_ALL, &audio,
                       error))
        return false;
    const bool adapted = adapt(job, audio, &job->candidates[item], error);
    free(audio.samples);
    progress_advance(&job->progress, 1);
    return adapted;
}

static int compare_speech(const void *left, const void *right)
{
    const Candidate *a = left;
    const Candidate *b = right;
    if (a->frames != b->frames)
        return a->frames > b->frames ? -1 : 1;
    return a->speaker < b->speaker ? -1 : 1;
}

static bool train_cohort(const Training *training, const Ubm *ubm, Sex sex, Writer *section,
                         Error *error)
{
    const size_t most = CANDIDATES_PER_MEMBER * training->recipe->scorer.cohort;
    Job job = {
        .training = training, .ubm = ubm, .candidates = memory_new(most, sizeof(Candidate), error)};
    if (!job.candidates)
        return false;
    size_t count = 0;
    for (size_t place = 0; place < training->speakers.count && count < most; place++)
        if (sex == SEX_UNKNOWN || training_speaker(training, place)->sex == sex)
            job.candidates[count++].speaker = training_speaker(training, place);
    progress_start(&job.progress, "Adapting the cohort", count);
    const bool adapted = parallel_for(training->threads, count, adapt_candidate, &job, error);
    progress_finish(&job.progress);

    qsort(job.candidates, count, sizeof(Candidate), compare_speech);
    const size_t members = MIN(count, training->recipe->scorer.cohort);
    write_u32(section, members);
    for (size_t i = 0; i < count; i++) {
        if (adapted && i < members)
            write_bytes(section, job.candidates[i].offsets,
                        ubm->gmm->gaussians * ubm->gmm->dimensions);
        free(job.candidates[i].offsets);
    }
    free(job.candidates);
    return adapted;
}

bool likelihood_train(const Training *training, Ubm *const *ubms, size_t ubm_count, Writer *section,
                      Error *error)
{
    for (size_t u = 0; u < ubm_count; u++)
        if (!train_cohort(training, ubms[u], ubm_sex(u, ubm_count), section, error))
            return false;
    return true;
}
