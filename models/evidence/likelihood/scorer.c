#include "models/evidence/likelihood/scorer.h"

#include <math.h>

#include "common/base/memory.h"
#include "models/evidence/likelihood/linear.h"

/* A call's totals under one UBM. Each pointer is NULL where the call has no need of it. */
typedef struct {
    Statistics *statistics;
    LinearProbe *probe;
    double *cohort_totals;
    Spread spread;
} Side;

typedef struct {
    ScorerBase base;
    Cohort cohorts[UBMS_MAX];
} Parameters;

typedef struct {
    const Parameters *parameters;
    const OffsetKernels *kernels;
    ScorerOptions options;
    Side sides[UBMS_MAX];
    size_t frames;
    size_t looked_frames;
    struct {
        double running, looked;
    } claims[];
} ScorerState;

static void free_parameters(void *context)
{
    Parameters *parameters = context;
    for (size_t u = 0; u < UBMS_MAX; u++)
        cohort_destroy(&parameters->cohorts[u]);
    free(parameters);
}

static void *read_parameters(ScorerBase base, Reader *reader, Error *error)
{
    Parameters *parameters = memory_new(1, sizeof *parameters, error);
    for (size_t u = 0; parameters && u < base.ubm_count; u++) {
        parameters->base = base;
        if (!cohort_read(&parameters->cohorts[u], base.ubms[u]->gmm, base.plan->stride, reader,
                         error)) {
            free_parameters(parameters);
            return NULL;
        }
    }
    return parameters;
}

static const Cohort *cohort_of(const ScorerState *state, size_t ubm)
{
    return &state->parameters->cohorts[ubm];
}

static void *view(const void *parameters, Reader *payload, size_t *view_bytes, Error *error)
{
    const ScorerBase base = ((const Parameters *)parameters)->base;
    return adaptation_view(base.ubms[0]->gmm, base.ubm_count, payload, view_bytes, error);
}

static const Adaptation *claim_of(const ScorerState *state, size_t claim)
{
    return state->options.claims[claim];
}

static void state_free(void *context)
{
    ScorerState *state = context;
    for (size_t u = 0; u < UBMS_MAX; u++) {
        statistics_free(state->sides[u].statistics);
        linear_probe_free(state->sides[u].probe);
        free(state->sides[u].cohort_totals);
    }
    free(state);
}

static bool prepare_side(ScorerState *state, size_t u, Error *error)
{
    const ScorerBase base = state->parameters->base;
    const ScorerOptions *options = &state->options;
    Side *side = &state->sides[u];
    bool claimed = false;
    for (size_t c = 0; c < options->claim_count; c++)
        claimed |= claim_of(state, c)->ubm == u;
    const size_t members = ROUND_UP(cohort_of(state, u)->members, LANES);
    if (claimed && !(side->cohort_totals = memory_new(members, sizeof(double), error)))
        return false;
    if (options->will_match && !(side->probe = linear_probe_new(base.ubms[u]->gmm, error)))
        return false;
    const bool suits_sex =
        base.ubm_count == 1 || options->sex == SEX_UNKNOWN || u == (options->sex == SEX_MALE);
    if (!options->will_match && !(options->will_enroll && suits_sex))
        return true;
    SearchSettings search = scorer_search(base.recipe, options->search_width);
    if (options->will_enroll)
        search = adaptation_search(base.ubms[u], search);
    side->statistics = statistics_new(base.ubms[u], search, base.plan->stride, error);
    return side->statistics != NULL;
}

static void *start(const void *parameters, const ScorerOptions *options, Error *error)
{
    ScorerState *state =
        memory_new(1, sizeof *state + options->claim_count * sizeof *state->claims, error);
    if (!state)
        return NULL;
    state->parameters = parameters;
    state->kernels = offset_kernels(isa_best());
    state->options = *options;
    for (size_t u = 0; u < state->parameters->base.ubm_count; u++) {
        if (!prepare_side(state, u, error)) {
            state_free(state);
            return NULL;
        }
    }
    return state;
}

static void score_frames(ScorerState *state, size_t u, Frames frames, const Selection *selection)
{
    const Cohort *cohort = cohort_of(state, u);
    const size_t dimensions = state->parameters->base.ubms[u]->gmm->dimensions;
    Alignment alignment;
    alignment.frames = frames.count;
    alignment.top = state->parameters->base.recipe->search.top;
    alignment.gaussians = selection->gaussians;
    alignment.posteriors = selection->posteriors;
    state->kernels->measure(&alignment, frames.rows, cohort->means, cohort->scales,
                            state->parameters->base.plan->stride);

    Lanes sums[BANK_MAX_GROUPS];
    state->kernels->score_bank(&alignment, cohort_bank(cohort), dimensions, sums);
    for (size_t m = 0; m < cohort->members; m++)
        state->sides[u].cohort_totals[m] += sums[m / LANES].lane[m % LANES];
    for (size_t c = 0; c < state->options.claim_count; c++) {
        const Adaptation *claim = claim_of(state, c);
        if (claim->ubm == u)
            state->claims[c].running += state->kernels->score_one(
                &alignment, (Offsets){claim->offsets, claim->biases}, dimensions);
    }
}

static void add(void *context, Frames frames)
{
    ScorerState *state = context;
    const ScorerBase base = state->parameters->base;
    const SearchSettings search = scorer_search(base.recipe, state->options.search_width);
    state->frames += frames.count;
    for (size_t u = 0; u < base.ubm_count; u++) {
        const Side *side = &state->sides[u];
        const bool shares_search =
            side->statistics && side->statistics->search.width == search.width;
        if (side->statistics && !shares_search)
            statistics_add(side->statistics, frames.rows, frames.count);
        if (!shares_search && !side->cohort_totals)
            continue;
        Selection selection;
        search_frames(base.ubms[u], search, frames.rows, frames.count, base.plan->stride,
                      &selection);
        if (shares_search)
            statistics_add_selected(side->statistics, frames.rows, frames.count, &selection);
        if (side->cohort_totals)
            score_frames(state, u, frames, &selection);
    }
}

static bool look(void *context, Evidence *evidence, Error *error)
{
    (void)evidence;
    (void)error;
    ScorerState *state = context;
    state->looked_frames = state->frames;
    for (size_t c = 0; c < state->options.claim_count; c++)
        state->claims[c].looked = state->claims[c].running;
    for (size_t u = 0; state->frames > 0 && u < state->parameters->base.ubm_count; u++) {
        Side *side = &state->sides[u];
        if (side->cohort_totals)
            side->spread = cohort_spread(cohort_of(state, u), side->cohort_totals, state->frames);
        if (side->probe)
            linear_probe_update(side->probe, side->statistics, cohort_of(state, u));
    }
    return true;
}

static double match(const void *context, const void *voice)
{
    const ScorerState *state = context;
    const Adaptation *adaptation = voice;
    return linear_probe_match(state->sides[adaptation->ubm].probe, adaptation);
}

static Score score(const void *context, const void *voice)
{
    const ScorerState *state = context;
    const Adaptation *adaptation = voice;
    const Side *side = &state->sides[adaptation->ubm];
    for (size_t c = 0; c < state->options.claim_count; c++) {
        const double raw = state->claims[c].looked / (double)state->looked_frames;
        if (claim_of(state, c) == adaptation)
            return (Score){raw, (raw - side->spread.mean) / side->spread.deviation};
    }
    const double normalised = match(state, voice);
    return (Score){side->probe->spread.mean + normalised * side->probe->spread.deviation,
                   normalised};
}

static size_t likeliest_ubm(const ScorerState *state)
{
    const Statistics *first = state->sides[0].statistics;
    const Statistics *second = state->sides[1].statistics;
    if (!second || state->options.sex == SEX_FEMALE)
        return 0;
    return !first || state->options.sex == SEX_MALE ||
           second->log_likelihood > first->log_likelihood;
}

static bool enroll(const void *context, const void *previous, Writer *payload, Error *error)
{
    const ScorerState *state = context;
    const Adaptation *earlier = previous;
    const size_t u = earlier ? earlier->ubm : likeliest_ubm(state);
    if (!state->sides[u].statistics)
        return error_set(error, "the voiceprint was enrolled as the other sex");
    return adaptation_write(u, state->sides[u].statistics, earlier,
                            state->parameters->base.recipe->scorer.relevance, payload, error);
}

const Scorer LIKELIHOOD_SCORER = {
    .read = read_parameters,
    .free = free_parameters,
    .view = view,
    .start = start,
    .analyser = {.add = add, .look = look, .free = state_free},
    .score = score,
    .match = match,
    .enroll = enroll,
};
