#include "models/evidence/likelihood/scorer.h"

#include <math.h>

#include "common/base/memory.h"
#include "models/engine/model_parts.h"
#include "models/evidence/likelihood/linear.h"

/* A call's totals under one UBM. Each pointer is NULL where the call has no need of it. */
typedef struct {
    Statistics *statistics;
    LinearProbe *probe;
    double *cohort_totals;
    Spread spread;
} Side;

struct Tally {
    const Model *model;
    const OffsetKernels *kernels;
    CallOptions options;
    Side sides[UBMS_MAX];
    size_t frames;
    size_t looked_frames;
    struct {
        double running, looked;
    } claims[];
};

static void free_cohorts(void *state)
{
    Cohort *cohorts = state;
    for (size_t u = 0; u < UBMS_MAX; u++)
        cohort_destroy(&cohorts[u]);
    free(cohorts);
}

static void *read_cohorts(const Model *model, Reader *reader, Error *error)
{
    Cohort *cohorts = memory_new(UBMS_MAX, sizeof *cohorts, error);
    for (size_t u = 0; cohorts && u < model->ubm_count; u++) {
        if (!cohort_read(&cohorts[u], model->ubms[u]->gmm, model->plan->stride, reader, error)) {
            free_cohorts(cohorts);
            return NULL;
        }
    }
    return cohorts;
}

static const Cohort *cohort_of(const Tally *tally, size_t ubm)
{
    return (const Cohort *)tally->model->scorer_state + ubm;
}

static void *view(const Model *model, Reader *payload, size_t *view_bytes, Error *error)
{
    return adaptation_view(model->ubms[0]->gmm, model->ubm_count, payload, view_bytes, error);
}

static const Adaptation *claim_of(const Tally *tally, size_t claim)
{
    return voiceprint_view(tally->options.claims[claim]);
}

static void tally_free(Tally *tally)
{
    for (size_t u = 0; u < UBMS_MAX; u++) {
        statistics_free(tally->sides[u].statistics);
        linear_probe_free(tally->sides[u].probe);
        free(tally->sides[u].cohort_totals);
    }
    free(tally);
}

static bool prepare_side(Tally *tally, size_t u, Error *error)
{
    const Model *model = tally->model;
    const CallOptions *options = &tally->options;
    Side *side = &tally->sides[u];
    bool claimed = false;
    for (size_t c = 0; c < options->claim_count; c++)
        claimed |= claim_of(tally, c)->ubm == u;
    const size_t members = ROUND_UP(cohort_of(tally, u)->members, LANES);
    if (claimed && !(side->cohort_totals = memory_new(members, sizeof(double), error)))
        return false;
    if (options->will_match && !(side->probe = linear_probe_new(model->ubms[u]->gmm, error)))
        return false;
    if (!options->will_match && !(options->will_enroll && model_ubm_suits(model, u, options->sex)))
        return true;
    SearchSettings search = model_search(model, options->search_width);
    if (options->will_enroll)
        search = adaptation_search(model->ubms[u], search);
    side->statistics = statistics_new(model->ubms[u], search, model->plan->stride, error);
    return side->statistics != NULL;
}

static Tally *tally_new(const Model *model, const CallOptions *options, Error *error)
{
    Tally *tally =
        memory_new(1, sizeof *tally + options->claim_count * sizeof *tally->claims, error);
    if (!tally)
        return NULL;
    tally->model = model;
    tally->kernels = offset_kernels(isa_best());
    tally->options = *options;
    for (size_t u = 0; u < model->ubm_count; u++) {
        if (!prepare_side(tally, u, error)) {
            tally_free(tally);
            return NULL;
        }
    }
    return tally;
}

static void score_frames(Tally *tally, size_t u, Frames frames, const Selection *selection)
{
    const Cohort *cohort = cohort_of(tally, u);
    const size_t dimensions = tally->model->ubms[u]->gmm->dimensions;
    Alignment alignment;
    alignment.frames = frames.count;
    alignment.top = tally->model->recipe.search.top;
    alignment.gaussians = selection->gaussians;
    alignment.posteriors = selection->posteriors;
    tally->kernels->measure(&alignment, frames.rows, cohort->means, cohort->scales,
                            tally->model->plan->stride);

    Lanes sums[BANK_MAX_GROUPS];
    tally->kernels->score_bank(&alignment, cohort_bank(cohort), dimensions, sums);
    for (size_t m = 0; m < cohort->members; m++)
        tally->sides[u].cohort_totals[m] += sums[m / LANES].lane[m % LANES];
    for (size_t c = 0; c < tally->options.claim_count; c++) {
        const Adaptation *claim = claim_of(tally, c);
        if (claim->ubm == u)
            tally->claims[c].running += tally->kernels->score_one(
                &alignment, (Offsets){claim->offsets, claim->biases}, dimensions);
    }
}

static void add(Tally *tally, Frames frames)
{
    const Model *model = tally->model;
    const SearchSettings search = model_search(model, tally->options.search_width);
    tally->frames += frames.count;
    for (size_t u = 0; u < model->ubm_count; u++) {
        const Side *side = &tally->sides[u];
        const bool shares_search =
            side->statistics && side->statistics->search.width == search.width;
        if (side->statistics && !shares_search)
            statistics_add(side->statistics, frames.rows, frames.count);
        if (!shares_search && !side->cohort_totals)
            continue;
        Selection selection;
        search_frames(model->ubms[u], search, frames.rows, frames.count, model->plan->stride,
                      &selection);
        if (shares_search)
            statistics_add_selected(side->statistics, frames.rows, frames.count, &selection);
        if (side->cohort_totals)
            score_frames(tally, u, frames, &selection);
    }
}

static void look(Tally *tally)
{
    tally->looked_frames = tally->frames;
    for (size_t c = 0; c < tally->options.claim_count; c++)
        tally->claims[c].looked = tally->claims[c].running;
    for (size_t u = 0; u < tally->model->ubm_count; u++) {
        Side *side = &tally->sides[u];
        if (side->cohort_totals)
            side->spread = cohort_spread(cohort_of(tally, u), side->cohort_totals, tally->frames);
        if (side->probe)
            linear_probe_update(side->probe, side->statistics, cohort_of(tally, u));
    }
}

static double match(const Tally *tally, const Voiceprint *voiceprint)
{
    const Adaptation *adaptation = voiceprint_view(voiceprint);
    return linear_probe_match(tally->sides[adaptation->ubm].probe, adaptation);
}

static Score score(const Tally *tally, const Voiceprint *voiceprint)
{
    const Adaptation *adaptation = voiceprint_view(voiceprint);
    const Side *side = &tally->sides[adaptation->ubm];
    for (size_t c = 0; c < tally->options.claim_count; c++) {
        const double raw = tally->claims[c].looked / (double)tally->looked_frames;
        if (claim_of(tally, c) == adaptation)
            return (Score){raw, (raw - side->spread.mean) / side->spread.deviation};
    }
    const double normalised = match(tally, voiceprint);
    return (Score){side->probe->spread.mean + normalised * side->probe->spread.deviation,
                   normalised};
}

static size_t likeliest_ubm(const Tally *tally)
{
    const Statistics *first = tally->sides[0].statistics;
    const Statistics *second = tally->sides[1].statistics;
    if (!second || tally->options.sex == SEX_FEMALE)
        return 0;
    return !first || tally->options.sex == SEX_MALE ||
           second->log_likelihood > first->log_likelihood;
}

static bool enroll(const Tally *tally, const Voiceprint *previous, Writer *payload, Error *error)
{
    const Adaptation *earlier = previous ? voiceprint_view(previous) : NULL;
    const size_t u = earlier ? earlier->ubm : likeliest_ubm(tally);
    if (!tally->sides[u].statistics)
        return error_set(error, "the voiceprint was enrolled as the other sex");
    return adaptation_write(u, tally->sides[u].statistics, earlier,
                            tally->model->recipe.scorer.relevance, payload, error);
}

const Scorer LIKELIHOOD_SCORER = {
    .read = read_cohorts,
    .free = free_cohorts,
    .view = view,
    .tally_new = tally_new,
    .tally_free = tally_free,
    .add = add,
    .look = look,
    .score = score,
    .match = match,
    .enroll = enroll,
};
