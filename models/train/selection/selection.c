#include "models/train/selection/selection.h"

#include "common/base/memory.h"
#include "models/decision/verdict.h"
#include "models/speech/gate/gate.h"
#include "models/train/selection/judge.h"
#include "models/train/ubm/growth.h"

enum {
    UNSEEN_SPEAKERS = 300, /* to check the choice on, if the corpus has them */
    FRAME_SHUFFLE = 97,    /* odd, so that its multiples visit every frame of a take */
};

/* Interleaves the takes, so that any first few frames are a fair sample. */
static void pool_frames(Panel panel, FrameSet frames)
{
    float *row = frames.rows;
    for (size_t f = 0; f < TAKE_FRAMES; f++) {
        for (size_t i = 0; i < frames.count / TAKE_FRAMES; i++, row += frames.stride) {
            const size_t take = i / panel.count;
            const float *values =
                panel.members[i % panel.count].takes[take % PANEL_SIDES][take / PANEL_SIDES].values;
            for (size_t d = 0; d < panel.feature_count; d++)
                row[d] = values[d * TAKE_FRAMES + f * FRAME_SHUFFLE % TAKE_FRAMES];
        }
    }
}

static Gmm *train_ubm(const SelectionTask *task, Panel panel, Error *error)
{
    FrameSet frames = {.count = panel.count * PANEL_SIDES * PANEL_TAKES * TAKE_FRAMES,
                       .stride = ROUND_UP(panel.feature_count, LANES)};
    frames.rows = memory_new(frames.count * frames.stride, sizeof(float), error);
    if (!frames.rows)
        return NULL;
    pool_frames(panel, frames);
    const GrowthSettings growth = {
        .gaussians = task->gaussians,
        .dimensions = panel.feature_count,
        .iterations = task->recipe->ubm.iterations,
        .variance_floor = task->recipe->ubm.variance_floor,
        .threads = task->settings.threads,
    };
    Rng rng = rng_new(task->settings.seed, UINT64_MAX);
    Gmm *ubm = gmm_grow(frames, growth, &rng, error);
    free(frames.rows);
    return ubm;
}

static bool search(const SelectionTask *task, const Gmm *ubm, Panel panel, Subset *subset,
                   Error *error)
{
    SubsetSettings settings = task->settings;
    settings.threads = MIN(settings.threads, settings.population);
    Judge *judge =
        judge_new(ubm, panel, task->recipe->scorer.relevance, isa_best(), settings.threads, error);
    const SubsetProblem problem = {panel.feature_count, judge_error_rate, judge};
    Candidate best = {0};
    const bool found = judge && task->search(&problem, settings, &best, error);
    judge_free(judge);
    *subset = best.subset;
    return found;
}

static bool compare(const SelectionTask *task, const Gmm *ubm, Panel panel, const Subset *subset,
                    PanelResult *result, Error *error)
{
    Judge *judge = judge_new(ubm, panel, task->recipe->scorer.relevance, isa_best(), 1, error);
    if (!judge)
        return false;
    const Subset all = subset_of_all(panel.feature_count);
    *result = (PanelResult){.speaker_count = panel.count,
                            .all = judge_measure(judge, &all, 0),
                            .chosen = judge_measure(judge, subset, 0)};
    for (size_t i = 0; i < panel.count; i++)
        result->simulated_count += panel.members[i].simulated;
    judge_free(judge);
    return true;
}

static bool select_on(const SelectionTask *task, Panel panel, SelectionResult *result, Error *error)
{
    if (panel.count < (size_t)2 * SELECTION_LEAST_SPEAKERS)
        return error_set(error,
                         "choosing features needs %d speakers, each with %g s of speech in two "
                         "sessions or in both halves of one; there are %zu",
                         2 * SELECTION_LEAST_SPEAKERS, VERIFY_SPEECH_SECONDS, panel.count);
    Panel seen = panel;
    seen.count = MIN(task->speakers, panel.count - MAX(panel.count / 4, SELECTION_LEAST_SPEAKERS));
    const Panel unseen = {panel.members + seen.count, panel.count - seen.count,
                          panel.feature_count};
    Gmm *ubm = train_ubm(task, seen, error);
    const bool selected = ubm && search(task, ubm, seen, &result->subset, error) &&
                          compare(task, ubm, seen, &result->subset, &result->seen, error) &&
                          compare(task, ubm, unseen, &result->subset, &result->unseen, error);
    free(ubm);
    return selected;
}

bool selection_run(const SelectionTask *task, SelectionResult *result, Error *error)
{
    FrontEndPlan *plan =
        front_end_plan_new(&task->recipe->front_end, gate_builtin_weights(), error);
    /* Under a seed of its own, so that lines and ants draw different numbers. */
    const PanelSource source = {task->corpus, plan, task->noise, ~task->settings.seed,
                                task->settings.threads};
    Panel panel = {0};
    const size_t count = task->speakers + MAX(UNSEEN_SPEAKERS, task->speakers / 3 + 1);
    const bool selected =
        plan && panel_draw(&source, count, &panel, error) && select_on(task, panel, result, error);
    panel_clear(&panel);
    front_end_plan_free(plan);
    return selected;
}

void selection_apply(const Subset *subset, Recipe *recipe)
{
    FeatureList *features = &recipe->front_end.features;
    size_t kept = 0;
    size_t leading = 0;
    for (size_t d = 0; d < features->count; d++) {
        if (!subset->has[d])
            continue;
        features->items[kept++] = features->items[d];
        leading += d < recipe->ubm.dimensions;
    }
    features->count = kept;
    recipe->ubm.dimensions = leading;
    recipe->supervector.values_per_gaussian =
        MIN(recipe->supervector.values_per_gaussian, ROUND_UP(kept, 2));
}
