/* Frames keep the posteriors that the subset's UBM gives them. If MAP moves a mean m by s, a test
 * with counts n and sums f then has the log likelihood ratio sum(s (f - n m - n s / 2) / v): a dot
 * product of its statistics with a row made from the model's. */
#include "models/train/selection/judge.h"

#include <math.h>

#include "common/base/memory.h"
#include "models/train/selection/kernels.h"

/* A row holds [block] Lanes for the counts, and as many for each feature of the subset. */
typedef struct {
    Subset subset;
    int32_t *logs;     /* [side][take][frame][gaussian], under the subset */
    Lanes *posteriors; /* [frame][block], of one take */
    Lanes *rows;       /* [side][take] */
    float *scores;     /* [model][test] */
    ScoredTrial *targets;
    ScoredTrial *trials;
    double *weights;
} Desk;

struct Judge {
    const JudgeKernels *kernels;
    const Gmm *ubm;
    Panel panel;
    float relevance;
    size_t blocks;
    size_t take_count;   /* on one side */
    size_t target_count; /* trials */
    Marginal *marginals; /* [feature][block] */
    float ones[TAKE_FRAMES];
    size_t desk_count;
    Desk desks[]; /* one for each worker */
};

static void lay_out_marginals(Judge *judge)
{
    const Gmm *ubm = judge->ubm;
    for (size_t g = 0; g < ubm->gaussians; g++) {
        for (size_t d = 0; d < ubm->dimensions; d++) {
            Marginal *marginal = &judge->marginals[d * judge->blocks + g / LANES];
            const float variance = ubm->variances[g * ubm->dimensions + d];
            marginal->mean.lane[g % LANES] = ubm->means[g * ubm->dimensions + d];
            marginal->curvature.lane[g % LANES] = FIXED_ONE / (2 * variance);
            marginal->peak.lane[g % LANES] = -FIXED_ONE / 2 * logf(variance);
        }
    }
}

static bool set_up_desk(const Judge *judge, Desk *desk, Error *error)
{
    const size_t takes = PANEL_SIDES * judge->take_count;
    const size_t gaussians = judge->ubm->gaussians;
    const size_t trial_count = 2 * judge->target_count + 1;
    *desk = (Desk){
        .logs = memory_new(takes * TAKE_FRAMES * gaussians, sizeof(int32_t), error),
        .posteriors = memory_new(TAKE_FRAMES * judge->blocks, sizeof(Lanes), error),
        .rows =
            memory_new(takes * (judge->ubm->dimensions + 1) * judge->blocks, sizeof(Lanes), error),
        .scores = memory_new(judge->take_count * judge->take_count, sizeof(float), error),
        .targets = memory_new(judge->target_count, sizeof(ScoredTrial), error),
        .trials = memory_new(trial_count, sizeof(ScoredTrial), error),
        .weights = memory_new(trial_count, sizeof(double), error),
    };
    if (!desk->logs || !desk->posteriors || !desk->rows || !desk->scores || !desk->targets ||
        !desk->trials || !desk->weights)
        return false;
    for (size_t g = 0; g < gaussians; g++)
        desk->logs[g] = (int32_t)(FIXED_ONE * logf(judge->ubm->weights[g]));
    for (size_t i = gaussians; i < takes * TAKE_FRAMES * gaussians; i++)
        desk->logs[i] = desk->logs[i - gaussians];
    return true;
}

Judge *judge_new(const Gmm *ubm, Panel panel, double relevance, Isa isa, size_t threads,
                 Error *error)
{
    Judge *judge = memory_new(1, sizeof *judge + threads * sizeof(Desk), error);
    if (!judge)
        return NULL;
    *judge = (Judge){
        .kernels = judge_kernels(isa),
        .ubm = ubm,
        .panel = panel,
        .relevance = (float)relevance,
        .blocks = ubm->gaussians / LANES,
        .take_count = panel.count * PANEL_TAKES,
        .target_count = panel.count * PANEL_TAKES * PANEL_TAKES,
        .marginals = memory_new(ubm->dimensions * ubm->gaussians / LANES, sizeof(Marginal), error),
        .desk_count = threads,
    };
    bool made = judge->marginals != NULL;
    for (size_t i = 0; made && i < threads; i++)
        made = set_up_desk(judge, &judge->desks[i], error);
    if (!made) {
        judge_free(judge);
        return NULL;
    }
    for (size_t f = 0; f < TAKE_FRAMES; f++)
        judge->ones[f] = 1;
    lay_out_marginals(judge);
    return judge;
}

void judge_free(Judge *judge)
{
    if (!judge)
        return;
    for (Desk *desk = judge->desks; desk < judge->desks + judge->desk_count; desk++) {
        free(desk->logs);
        free(desk->posteriors);
        free(desk->rows);
        free(desk->scores);
        free(desk->targets);
        free(desk->trials);
        free(desk->weights);
    }
    free(judge->marginals);
    free(judge);
}

/* Brings a take's logs from the desk's subset to the new one, and sums its statistics. */
static void gather_take(const Judge *judge, Desk *desk, const Subset *subset, const Take *take,
                        int32_t *logs, Lanes *row)
{
    const float *columns[FEATURES_MAX + 1] = {judge->ones};
    for (size_t d = 0, count = 1; d < judge->ubm->dimensions; d++) {
        const float *values = take->values + d * TAKE_FRAMES;
        if (subset->has[d] != desk->subset.has[d])
            judge->kernels->add_marginal(&judge->marginals[d * judge->blocks], judge->blocks,
                                         values, TAKE_FRAMES, subset->has[d] ? 1 : -1, logs);
        if (subset->has[d])
            columns[count++] = values;
    }
    judge->kernels->posteriors(logs, judge->blocks, TAKE_FRAMES, desk->posteriors);
    judge->kernels->weigh_columns(columns, subset->size + 1, desk->posteriors, judge->blocks,
                                  TAKE_FRAMES, row);
}

/* Turns a row of statistics into a model's row. */
static void adapt(const Judge *judge, const Subset *subset, Lanes *row)
{
    for (size_t b = 0; b < judge->blocks; b++) {
        const Lanes counts = row[b];
        Lanes constants = {0};
        Lanes *sums = row + b;
        for (size_t d = 0; d < judge->ubm->dimensions; d++) {
            if (!subset->has[d])
                continue;
            const Marginal *marginal = &judge->marginals[d * judge->blocks + b];
            sums += judge->blocks;
            for (size_t l = 0; l < LANES; l++) {
                const float mean = marginal->mean.lane[l];
                const float shift =
                    (sums->lane[l] - counts.lane[l] * mean) / (counts.lane[l] + judge->relevance);
                sums->lane[l] = shift * marginal->curvature.lane[l];
                constants.lane[l] -= sums->lane[l] * (mean + shift / 2);
            }
        }
        row[b] = constants;
    }
}

/* The scores all carry one positive factor, which no error rate sees. */
static void score_takes(const Judge *judge, Desk *desk, const Subset *subset)
{
    const size_t length = (subset->size + 1) * judge->blocks;
    const size_t count = judge->take_count;
    for (size_t i = 0; i < PANEL_SIDES * count; i++) {
        const bool tests = i >= count;
        const Take *take =
            &judge->panel.members[(i - tests * count) / PANEL_TAKES].takes[tests][i % PANEL_TAKES];
        Lanes *row = desk->rows + i * length;
        gather_take(judge, desk, subset, take, desk->logs + i * TAKE_FRAMES * judge->ubm->gaussians,
                    row);
        if (!tests)
            adapt(judge, subset, row);
    }
    desk->subset = *subset;
    for (size_t model = 0; model < count; model++)
        judge->kernels->dot_rows(desk->rows + model * length, desk->rows + count * length, count,
                                 length, desk->scores + model * count);
}

static void sort_targets(const Judge *judge, Desk *desk)
{
    for (size_t i = 0; i < judge->target_count; i++) {
        const size_t model = i / PANEL_TAKES;
        const size_t test = model - model % PANEL_TAKES + i % PANEL_TAKES;
        desk->targets[i].score = desk->scores[model * judge->take_count + test];
    }
    metrics_sort(desk->targets, judge->target_count);
}

static size_t count_above(const ScoredTrial *sorted, size_t count, double score)
{
    size_t above = 0;
    for (size_t span = count; span > 1; span -= span / 2)
        above += sorted[above + span / 2 - 1].score > score ? span / 2 : 0;
    return above + (sorted[above].score > score);
}

static bool is_impostor_trial(const Panelist *claimed, const Panelist *spoken)
{
    return claimed != spoken && (claimed->sex == spoken->sex || claimed->sex == SEX_UNKNOWN ||
                                 spoken->sex == SEX_UNKNOWN);
}

/* Sorting every impostor would cost as much as scoring them. All those between two targets become
 * one weighted trial, which leaves the DET curve as it is. */
static Metrics measure_scores(const Judge *judge, Desk *desk)
{
    const size_t trial_count = 2 * judge->target_count + 1;
    const Panelist *members = judge->panel.members;
    TrialWeights weights = {desk->weights, (double)judge->target_count, 0};
    sort_targets(judge, desk);
    for (uint32_t i = 0; i < trial_count; i++) {
        desk->trials[i] = (ScoredTrial){-(double)i, i % 2, i};
        desk->weights[i] = i % 2;
    }
    for (size_t model = 0; model < judge->take_count; model++) {
        for (size_t test = 0; test < judge->take_count; test++) {
            if (!is_impostor_trial(&members[model / PANEL_TAKES], &members[test / PANEL_TAKES]))
                continue;
            const double score = desk->scores[model * judge->take_count + test];
            desk->weights[2 * count_above(desk->targets, judge->target_count, score)]++;
            weights.nontargets++;
        }
    }
    return metrics_measure(desk->trials, trial_count, &weights);
}

Metrics judge_measure(Judge *judge, const Subset *subset, size_t worker)
{
    score_takes(judge, &judge->desks[worker], subset);
    return measure_scores(judge, &judge->desks[worker]);
}

double judge_error_rate(void *context, const Subset *subset, size_t worker)
{
    return judge_measure(context, subset, worker).eer;
}
