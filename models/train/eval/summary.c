/* A resample draws as many people as there are, with replacement. A target trial then counts as
 * often as its speaker was drawn, and an impostor trial by the product of that and its impostor's
 * draws. Scores stay sorted throughout, and only weights change. */
#include "models/train/eval/summary.h"

#include <math.h>

#include "common/base/memory.h"
#include "common/base/parallel.h"
#include "common/base/rng.h"

#define TAIL 0.025

enum {
    LEAST_SPEAKERS = 5 /* with fewer, resampling says little */
};

/* The trials of one kind between two people, who are NO_NUMBER where unknown. */
typedef struct {
    uint32_t claimed;
    uint32_t impostor;
    uint32_t count;
    uint32_t accepts;
    uint32_t rejects;
    bool target;
} Group;

typedef struct {
    const ScoredTrial *trials;
    size_t trial_count;
    Group *groups;
    size_t group_count;
    uint32_t *drawable; /* those claimed, and then those who are only impostors */
    size_t claimed_count;
    size_t drawable_count;
    size_t person_count;
    double *scratch; /* for each worker, every person's draws and then every group's weight */
    double *results; /* for each figure, every resample's value */
    size_t resamples;
} Resampling;

static void measure(const Resampling *job, const double *weights, double figures[FIGURE_COUNT])
{
    double counts[2] = {0};
    double accepts[2] = {0};
    double rejects[2] = {0};
    for (size_t i = 0; i < job->group_count; i++) {
        const Group *group = &job->groups[i];
        const double weight = weights ? weights[i] : 1;
        counts[group->target] += weight * group->count;
        accepts[group->target] += weight * group->accepts;
        rejects[group->target] += weight * group->rejects;
    }
    const Metrics metrics = metrics_measure(job->trials, job->trial_count,
                                            &(TrialWeights){weights, counts[true], counts[false]});
    figures[FIGURE_EER] = metrics.eer;
    figures[FIGURE_MIN_DCF] = metrics.min_dcf;
    figures[FIGURE_MISS_AT_1_PERCENT] = metrics.miss_at_1_percent;
    figures[FIGURE_MISS_AT_TENTH_PERCENT] = metrics.miss_at_tenth_percent;
    figures[FIGURE_TRUE_ACCEPTS] = accepts[true] / counts[true];
    figures[FIGURE_FALSE_REJECTS] = rejects[true] / counts[true];
    figures[FIGURE_FALSE_ACCEPTS] = accepts[false] / counts[false];
    figures[FIGURE_TRUE_REJECTS] = rejects[false] / counts[false];
}

static void draw(Rng *rng, const uint32_t *people, size_t count, double *draws)
{
    for (size_t i = 0; i < count; i++)
        draws[people[i]] = 0;
    for (size_t i = 0; i < count; i++)
        draws[people[rng_below(rng, count)]]++;
}

static bool resample(void *context, size_t item, size_t worker, Error *error)
{
    (void)error;
    const Resampling *job = context;
    double *draws = job->scratch + worker * (job->person_count + job->group_count);
    double *weights = draws + job->person_count;
    Rng rng = rng_new(0, item);
    draw(&rng, job->drawable, job->claimed_count, draws);
    draw(&rng, job->drawable + job->claimed_count, job->drawable_count - job->claimed_count, draws);
    for (size_t i = 0; i < job->group_count; i++) {
        const Group *group = &job->groups[i];
        weights[i] = (group->claimed == NO_NUMBER ? 1 : draws[group->claimed]) *
                     (group->impostor == NO_NUMBER ? 1 : draws[group->impostor]);
    }
    double figures[FIGURE_COUNT];
    measure(job, weights, figures);
    for (size_t figure = 0; figure < FIGURE_COUNT; figure++)
        job->results[figure * job->resamples + item] = figures[figure];
    return true;
}

static int compare_numbers(const void *a, const void *b)
{
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

static void set_interval(double *values, size_t count, Estimate *estimate)
{
    size_t known = 0;
    for (size_t i = 0; i < count; i++)
        if (!isnan(values[i]))
            values[known++] = values[i];
    if (known == 0 || isnan(estimate->value))
        return;
    qsort(values, known, sizeof *values, compare_numbers);
    const size_t tail = (size_t)(TAIL * (double)known);
    estimate->low = values[tail];
    estimate->high = values[known - 1 - tail];
}

static bool find_intervals(Resampling *job, Summary *summary, Error *error)
{
    const size_t threads = parallel_cores();
    job->scratch =
        memory_new(threads * (job->person_count + job->group_count), sizeof(double), error);
    job->results = memory_new(FIGURE_COUNT * job->resamples, sizeof(double), error);
    if (!job->scratch || !job->results ||
        !parallel_for(threads, job->resamples, resample, job, error))
        return false;
    for (size_t figure = 0; figure < FIGURE_COUNT; figure++)
        set_interval(job->results + figure * job->resamples, job->resamples,
                     &summary->figures[figure]);
    return true;
}

static bool list_people(Resampling *job, Error *error)
{
    bool *listed = memory_new(job->person_count, sizeof *listed, error);
    job->drawable = memory_new(job->person_count, sizeof *job->drawable, error);
    for (int pass = 0; listed && job->drawable && pass < 2; pass++) {
        job->claimed_count = job->drawable_count;
        for (size_t i = 0; i < job->group_count; i++) {
            const uint32_t person = pass == 0 ? job->groups[i].claimed : job->groups[i].impostor;
            if (person != NO_NUMBER && !listed[person]) {
                listed[person] = true;
                job->drawable[job->drawable_count++] = person;
            }
        }
    }
    const bool done = listed && job->drawable;
    free(listed);
    return done;
}

/* A row as a group of one. */
typedef struct {
    Group group;
    double score;
} Single;

static Single single_of(const ScoreRow *row, const People *people)
{
    const Group group = {
        .claimed = row->id == NO_NUMBER ? NO_NUMBER : people->of_id[row->id],
        .impostor = row->target || row->test == NO_NUMBER ? NO_NUMBER : people->of_test[row->test],
        .count = 1,
        .accepts = row->decision == DECISION_ACCEPT,
        .rejects = row->decision == DECISION_REJECT,
        .target = row->target,
    };
    return (Single){group, row->score};
}

static int compare_groups(const void *left, const void *right)
{
    const Group *a = left;
    const Group *b = right;
    if (a->claimed != b->claimed)
        return a->claimed < b->claimed ? -1 : 1;
    if (a->impostor != b->impostor)
        return a->impostor < b->impostor ? -1 : 1;
    return a->target - b->target;
}

static void merge_singles(Single *singles, size_t count, Resampling *job, Summary *summary)
{
    qsort(singles, count, sizeof *singles, compare_groups);
    for (size_t i = 0; i < count; i++) {
        const Group *single = &singles[i].group;
        if (i == 0 || compare_groups(single, &singles[i - 1].group) != 0)
            job->groups[job->group_count++] =
                (Group){single->claimed, single->impostor, .target = single->target};
        Group *group = &job->groups[job->group_count - 1];
        group->count++;
        group->accepts += single->accepts;
        group->rejects += single->rejects;
        summary->trials[i] =
            (ScoredTrial){singles[i].score, single->target, (uint32_t)job->group_count - 1};
        summary->target_count += single->target;
        summary->nontarget_count += !single->target;
        summary->unscored_count += singles[i].score == -INFINITY;
    }
    metrics_sort(summary->trials, count);
    job->trials = summary->trials;
    job->trial_count = count;
}

static bool gather(const Scores *scores, const People *people, Sex sex, Resampling *job,
                   Summary *summary, Error *error)
{
    Single *singles = memory_new(scores->count, sizeof *singles, error);
    if (!singles)
        return false;
    size_t count = 0;
    for (const ScoreRow *row = scores->rows; row < scores->rows + scores->count; row++)
        if (sex == SEX_UNKNOWN || row->sex == sex)
            singles[count++] = single_of(row, people);
    job->groups = memory_new(count, sizeof *job->groups, error);
    summary->trials = memory_new(count, sizeof *summary->trials, error);
    const bool allocated = job->groups && summary->trials;
    if (allocated)
        merge_singles(singles, count, job, summary);
    free(singles);
    return allocated;
}

bool summary_make(const Scores *scores, const People *people, Sex sex, size_t resamples,
                  Summary *summary, Error *error)
{
    Resampling job = {.person_count = people->count, .resamples = resamples};
    *summary = (Summary){0};
    bool made = gather(scores, people, sex, &job, summary, error) && list_people(&job, error);
    if (made) {
        double figures[FIGURE_COUNT];
        measure(&job, NULL, figures);
        for (size_t i = 0; i < FIGURE_COUNT; i++) {
            const bool shown = scores->has_decisions || i < FIGURE_TRUE_ACCEPTS;
            summary->figures[i] = (Estimate){shown ? figures[i] : NAN, NAN, NAN};
        }
        summary->speaker_count = job.claimed_count;
        made = job.claimed_count < LEAST_SPEAKERS || find_intervals(&job, summary, error);
    }
    free(job.groups);
    free(job.drawable);
    free(job.scratch);
    free(job.results);
    return made;
}
