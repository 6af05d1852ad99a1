#include "models/train/trials/experiment.h"

#include <stdio.h>

#include "common/base/hash.h"
#include "common/base/memory.h"
#include "common/base/parallel.h"
#include "common/console/progress.h"
#include "common/console/text.h"

typedef struct {
    const TrialSettings *settings;
    Experiment *experiment;
    Progress progress;
} Job;

bool experiment_read(Experiment *experiment, const char *enroll_path, const char *trials_path,
                     Error *error)
{
    *experiment = (Experiment){0};
    return (experiment->corpus = corpus_read(enroll_path, error)) &&
           (experiment->list = trials_read(trials_path, experiment->corpus, error));
}

static bool play_test(const Job *job, const Test *test, const Voiceprint **claims,
                      Outcome **outcomes, Error *error)
{
    const Experiment *experiment = job->experiment;
    size_t count = 0;
    for (size_t i = 0; i < test->trial_count; i++) {
        const size_t trial = test->trials[i];
        claims[count] = experiment->enrollments[experiment->list->trials[trial].speaker].voiceprint;
        outcomes[count] = &experiment->outcomes[trial];
        count += claims[count] != NULL;
    }
    Legs audio;
    if (!recording_read_legs(&test->recording, &audio, error))
        return false;
    const bool played = outcomes_play(job->settings, audio, claims, outcomes, count, error);
    free(audio.samples);
    return played;
}

static bool run_test(void *context, size_t item, size_t worker, Error *error)
{
    (void)worker;
    Job *job = context;
    const Test *test = &job->experiment->list->tests[item];
    const Voiceprint **claims = memory_new(test->trial_count, sizeof(Voiceprint *), error);
    Outcome **outcomes = memory_new(test->trial_count, sizeof(Outcome *), error);
    const bool played = claims && outcomes && play_test(job, test, claims, outcomes, error);
    free(claims);
    free(outcomes);
    progress_advance(&job->progress, 1);
    return played;
}

static void note_refusals(const Experiment *experiment, const Model *model)
{
    size_t refused = 0;
    for (size_t s = 0; s < experiment->corpus->speaker_count; s++) {
        const Enrollment *enrollment = &experiment->enrollments[s];
        refused += enrollment->refused && enrollment->voiceprint;
        if (!enrollment->voiceprint)
            fprintf(stderr,
                    "Note: %s has %.1f s of speech to enroll, so its trials have no score.\n",
                    TEXT_ESCAPED(experiment->corpus->speakers[s].id), enrollment->speech_seconds);
    }
    if (refused > 0)
        fprintf(stderr,
                "Note: the daemon would refuse %zu of the %zu enrollments, for poor audio, two "
                "voices or under %.0f s of speech. "
                "They are scored all the same, but two voices accept nobody.\n",
                refused, experiment->corpus->speaker_count,
                model_least_speech(model).enroll_seconds);
}

typedef struct {
    uint64_t order;
    const Voiceprint *voiceprint;
} Customer;

static int by_order(const void *left, const void *right)
{
    const uint64_t a = ((const Customer *)left)->order;
    const uint64_t b = ((const Customer *)right)->order;
    return (a > b) - (a < b);
}

/* The sample that a daemon takes: the customers whose ids have the lowest hashes. */
static CustomerCohort *sample_cohort(const Experiment *experiment, const Model *model, Error *error)
{
    Customer *customers = memory_new(experiment->corpus->speaker_count, sizeof *customers, error);
    if (!customers)
        return NULL;
    size_t count = 0;
    for (size_t s = 0; s < experiment->corpus->speaker_count; s++)
        if (experiment->enrollments[s].voiceprint && !experiment->enrollments[s].two_voices)
            customers[count++] = (Customer){text_hash(experiment->corpus->speakers[s].id),
                                            experiment->enrollments[s].voiceprint};
    qsort(customers, count, sizeof *customers, by_order);
    const Voiceprint *sample[COHORT_MAX];
    count = MIN(count, COHORT_MAX);
    for (size_t i = 0; i < count; i++)
        sample[i] = customers[i].voiceprint;
    free(customers);
    return customer_cohort_new(model, sample, count, NULL, error);
}

bool experiment_run(Experiment *experiment, const TrialSettings *settings, Error *error)
{
    if (!(experiment->enrollments = enroll_corpus(settings, experiment->corpus, error)) ||
        !(experiment->outcomes = memory_new(experiment->list->trial_count, sizeof(Outcome), error)))
        return false;
    note_refusals(experiment, settings->model);
    CustomerCohort *cohort = sample_cohort(experiment, settings->model, error);
    if (!cohort)
        return false;
    TrialSettings with_cohort = *settings;
    with_cohort.cohort = cohort;
    Job job = {.settings = &with_cohort, .experiment = experiment};
    progress_start(&job.progress, "Scoring", experiment->list->test_count);
    const bool scored =
        parallel_for(settings->threads, experiment->list->test_count, run_test, &job, error);
    progress_finish(&job.progress);
    for (size_t t = 0; t < experiment->list->trial_count; t++)
        if (experiment->enrollments[experiment->list->trials[t].speaker].two_voices)
            experiment->outcomes[t].decision = DECISION_INCONCLUSIVE;
    customer_cohort_free(cohort);
    return scored;
}

void experiment_destroy(Experiment *experiment)
{
    if (experiment->corpus)
        enrollments_free(experiment->enrollments, experiment->corpus->speaker_count);
    free(experiment->outcomes);
    trials_free(experiment->list);
    corpus_free(experiment->corpus);
}
