#include "models/evidence/supervector/scorer.h"

#include <math.h>

#include "common/base/memory.h"
#include "models/evidence/supervector/cohort.h"
#include "models/evidence/supervector/embedder.h"
#include "models/evidence/supervector/profiler.h"

/* Lengths of a voiceprint: the least of one call's, after rounding, and the least that is made up
 * for. */
static const double SHORTEST_CALL = 0.99;
static const double SHORTEST_MEAN = 0.6;

typedef struct {
    ScorerBase base;
    Normaliser *normaliser;
    Embedder embedder;
    EmbeddedCohort cohort;
    size_t length; /* of an embedding */
} Parameters;

/* A voiceprint's payload and view: the weighted mean of its calls' embeddings. */
typedef struct {
    float weight;
    Neighbourhood neighbourhood;
    float scale;
    const int8_t *values;
    Profile profile;
    double gain; /* not stored */
} VoiceView;

typedef struct {
    const Parameters *parameters;
    FrameStats *stats;
    Profiler *profiler; /* NULL unless it will enroll */
    size_t frames;
    size_t looked_frames;
    Neighbourhood neighbourhood;
    Probe embedding;
    _Alignas(64) int16_t storage[];
} ScorerState;

static void free_parameters(void *memory)
{
    Parameters *parameters = memory;
    embedder_destroy(&parameters->embedder);
    embedded_cohort_destroy(&parameters->cohort);
    free(parameters->normaliser);
    free(parameters);
}

static bool read_parts(Parameters *parameters, ScorerBase base, Reader *reader, Error *error)
{
    Embedder *embedder = &parameters->embedder;
    parameters->base = base;
    parameters->normaliser = normaliser_new(base.plan, base.recipe->supervector.floor_db, error);
    if (!parameters->normaliser || !embedder_init(embedder, base.recipe, base.plan, error))
        return false;
    embedder_read(embedder, base.plan, reader);
    parameters->length = embedding_length(embedder);
    const size_t members = read_u32(reader, 1, base.recipe->scorer.cohort);
    if (!reader_has(reader, members * embedder->length / 2, error) ||
        !embedded_cohort_init(&parameters->cohort, members, embedder->length,
                              embedder->sketch_length, error))
        return false;
    embedded_cohort_read(&parameters->cohort, reader);
    return true;
}

static void *read_parameters(ScorerBase base, Reader *reader, Error *error)
{
    Parameters *parameters = memory_new(1, sizeof *parameters, error);
    if (parameters && !read_parts(parameters, base, reader, error)) {
        free_parameters(parameters);
        return NULL;
    }
    return parameters;
}

/* A mean of several calls is shorter than one, which lowers every raw score. Scaling it back to
 * unit length would lift impostors above the calibration, so it is scaled back half of the way. */
static double gain_of(const VoiceView *print, size_t width)
{
    int32_t squares = 0;
    for (size_t i = 0; print->values && i < width; i++)
        squares += print->values[i] * print->values[i];
    const double length = MAX(print->scale * sqrt(squares), SHORTEST_MEAN);
    return sqrt(MAX(SHORTEST_CALL / length, 1));
}

static void *view(const void *context, Reader *payload, size_t *view_bytes, Error *error)
{
    const Parameters *parameters = context;
    *view_bytes = sizeof(VoiceView);
    VoiceView *print = memory_new(1, sizeof *print, error);
    if (!print)
        return NULL;
    read_floats(payload, &print->weight, 1, 0, MOST_EARLIER_WEIGHT);
    read_floats(payload, &print->neighbourhood.mean, 1, -2, 2);
    read_floats(payload, &print->neighbourhood.deviation, 1, NEIGHBOURS_LEAST_DEVIATION, 2);
    read_floats(payload, &print->scale, 1, 0, 1);
    print->values = (const int8_t *)read_bytes(payload, parameters->length);
    print->gain = gain_of(print, parameters->length);
    print->profile = profile_read(&parameters->embedder, payload);
    return print;
}

static size_t state_bytes(const Parameters *parameters)
{
    return sizeof(ScorerState) + parameters->length * sizeof(int16_t);
}

static void state_free(void *context)
{
    ScorerState *state = context;
    frame_stats_free(state->stats);
    profiler_free(state->profiler);
    memory_wipe_free(state, state_bytes(state->parameters));
}

static void *start(const void *context, const ScorerOptions *options, Error *error)
{
    const Parameters *parameters = context;
    ScorerState *state = memory_new(1, state_bytes(parameters), error);
    if (!state)
        return NULL;
    const ScorerBase base = parameters->base;
    state->parameters = parameters;
    const Background background = {base.plan,
                                   parameters->normaliser,
                                   base.ubms,
                                   base.ubm_count,
                                   base.ubm_count > 1 ? parameters->embedder.views : NULL,
                                   scorer_search(base.recipe, options->search_width)};
    if ((state->stats = frame_stats_new(background, error)) &&
        (!options->will_enroll ||
         (state->profiler = profiler_new(&parameters->embedder, background, error))))
        return state;
    state_free(state);
    return NULL;
}

static void add(void *context, Frames frames)
{
    ScorerState *state = context;
    frame_stats_add(state->stats, frames);
    if (state->profiler)
        profiler_add(state->profiler, frames);
    state->frames += frames.count;
}

static Neighbourhood neighbourhood_of(const ScorerState *state, Probe embedding)
{
    const Parameters *parameters = state->parameters;
    return embedded_cohort_measure(parameters->embedder.kernels, &parameters->cohort,
                                   parameters->base.recipe->supervector.neighbours, embedding);
}

static bool look(void *context, Evidence *evidence, Error *error)
{
    (void)evidence;
    (void)error;
    ScorerState *state = context;
    if (state->frames == 0)
        return true;
    const Embedder *embedder = &state->parameters->embedder;
    _Alignas(64) float embedding[SUPERVECTOR_MAX_VALUES];
    embedder_embed(embedder, state->stats, embedding, NULL);
    state->embedding =
        probe_of(embedder->kernels, embedding, embedding_length(embedder), state->storage);
    state->neighbourhood = neighbourhood_of(state, state->embedding);
    state->looked_frames = state->frames;
    return true;
}

/* S-norm: the mean of Tnorm, by the probe's neighbours, and Znorm, by the voiceprint's. */
static Score score_probe(const Parameters *parameters, Probe probe, Neighbourhood around,
                         const VoiceView *print, double gain)
{
    const double raw =
        (double)print->scale * probe.scale *
        parameters->embedder.kernels->dot(print->values, probe.values, parameters->length);
    const double tnorm = (raw * gain - around.mean) / around.deviation;
    const double znorm = (raw - print->neighbourhood.mean) / print->neighbourhood.deviation;
    return (Score){raw, (tnorm + znorm) / 2};
}

static Score score(const void *context, const void *voice)
{
    const ScorerState *state = context;
    const VoiceView *print = voice;
    return score_probe(state->parameters, state->embedding, state->neighbourhood, print,
                       print->gain);
}

static double match(const void *state, const void *voice)
{
    return score(state, voice).normalised;
}

static void compare(const void *context, const void *voice, const void *const *others, size_t count,
                    float *scores)
{
    const Parameters *parameters = context;
    const VoiceView *print = voice;
    _Alignas(64) int16_t values[SUPERVECTOR_MAX_VALUES];
    for (size_t i = 0; i < parameters->length; i++)
        values[i] = (int16_t)print->values[i];
    for (size_t i = 0; i < count; i++)
        scores[i] = (float)score_probe(parameters, (Probe){values, print->scale},
                                       print->neighbourhood, others[i], 1)
                        .normalised;
}

/* Writes the mean of the call, at that share, and of `earlier`, which may be NULL. */
static void blend(const ScorerState *state, const VoiceView *earlier, float share, float *mean)
{
    const size_t length = state->parameters->length;
    for (size_t i = 0; i < length; i++)
        mean[i] = share * state->embedding.scale * (float)state->embedding.values[i];
    if (earlier)
        state->parameters->embedder.kernels->add_rows(
            earlier->values, &(float){(1 - share) * earlier->scale}, 1, length, mean);
}

static Profile profile(const void *voice)
{
    return ((const VoiceView *)voice)->profile;
}

static bool enroll(const void *context, const void *previous, Writer *payload, Error *error)
{
    const ScorerState *state = context;
    const ProductKernels *kernels = state->parameters->embedder.kernels;
    const size_t length = state->parameters->length;
    _Alignas(64) float mean[SUPERVECTOR_MAX_VALUES];
    _Alignas(64) int16_t storage[SUPERVECTOR_MAX_VALUES];
    const VoiceView *earlier = previous;
    const double seconds = front_end_seconds(state->parameters->base.plan, state->looked_frames);
    const float weight = scorer_call_weight(seconds);
    const float total = weight + (earlier ? earlier->weight : 0);
    blend(state, earlier, weight / total, mean);
    const Neighbourhood around = neighbourhood_of(state, probe_of(kernels, mean, length, storage));
    write_floats(payload,
                 (const float[]){MIN(total, MOST_EARLIER_WEIGHT), around.mean, around.deviation},
                 3);

    ByteMatrix row = {1, length, &(float){0}, (int8_t *)storage};
    byte_matrix_set(kernels, &row, 0, mean);
    byte_matrix_write(&row, payload);
    profiler_write(state->profiler, earlier ? &earlier->profile : NULL, weight / total, payload);
    return writer_check(payload, error);
}

const Scorer SUPERVECTOR_SCORER = {
    .read = read_parameters,
    .free = free_parameters,
    .view = view,
    .start = start,
    .analyser = {.add = add, .look = look, .free = state_free},
    .score = score,
    .match = match,
    .compare = compare,
    .enroll = enroll,
    .profile = profile,
};
