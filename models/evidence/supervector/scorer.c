#include "models/evidence/supervector/scorer.h"

#include <math.h>

#include "common/base/memory.h"
#include "models/engine/model_parts.h"
#include "models/evidence/supervector/cohort.h"
#include "models/evidence/supervector/embedder.h"
#include "models/evidence/supervector/profiler.h"

/* A call counts for the square root of its seconds, up to a minute: past that its line matters more
 * than its length. The weight of earlier calls is capped, so that a new one is never lost in
 * rounding and the voiceprint follows an ageing voice. */
static const double MOST_WEIGHED_SECONDS = 60;
static const float MOST_EARLIER_WEIGHT = 60;

/* Lengths of a voiceprint: the least of one call's, after rounding, and the least that is made up
 * for. */
static const double SHORTEST_CALL = 0.99;
static const double SHORTEST_MEAN = 0.6;

typedef struct {
    Normaliser *normaliser;
    Embedder embedder;
    EmbeddedCohort cohort;
    size_t length; /* of an embedding */
} State;

/* A voiceprint's payload and view: the weighted mean of its calls' embeddings. */
typedef struct {
    float weight;
    Neighbourhood neighbourhood;
    float scale;
    const int8_t *values;
    Profile profile;
    double gain; /* not stored */
} Print;

struct Tally {
    const Model *model;
    const State *state;
    Gathering *gathering;
    Profiler *profiler; /* NULL unless it will enroll */
    size_t frames;
    size_t looked_frames;
    Neighbourhood neighbourhood;
    Probe embedding;
    _Alignas(64) int16_t storage[];
};

static void free_state(void *memory)
{
    State *state = memory;
    embedder_destroy(&state->embedder);
    embedded_cohort_destroy(&state->cohort);
    free(state->normaliser);
    free(state);
}

static bool read_parts(State *state, const Model *model, Reader *reader, Error *error)
{
    Embedder *embedder = &state->embedder;
    state->normaliser = normaliser_new(model->plan, model->recipe.supervector.floor_db, error);
    if (!state->normaliser || !embedder_init(embedder, &model->recipe, model->plan, error))
        return false;
    embedder_read(embedder, model->plan, reader);
    state->length = embedding_length(embedder);
    const size_t members = read_u32(reader, 1, model->recipe.scorer.cohort);
    if (!reader_has(reader, members * embedder->length / 2, error) ||
        !embedded_cohort_init(&state->cohort, members, embedder->length, embedder->sketch_length,
                              error))
        return false;
    embedded_cohort_read(&state->cohort, reader);
    return true;
}

static void *read_state(const Model *model, Reader *reader, Error *error)
{
    State *state = memory_new(1, sizeof *state, error);
    if (state && !read_parts(state, model, reader, error)) {
        free_state(state);
        return NULL;
    }
    return state;
}

/* A mean of several calls is shorter than one, which lowers every raw score. Scaling it back to
 * unit length would lift impostors above the calibration, so it is scaled back half of the way. */
static double gain_of(const Print *print, size_t width)
{
    int32_t squares = 0;
    for (size_t i = 0; print->values && i < width; i++)
        squares += print->values[i] * print->values[i];
    const double length = MAX(print->scale * sqrt(squares), SHORTEST_MEAN);
    return sqrt(MAX(SHORTEST_CALL / length, 1));
}

static void *view(const Model *model, Reader *payload, size_t *view_bytes, Error *error)
{
    const State *state = model->scorer_state;
    *view_bytes = sizeof(Print);
    Print *print = memory_new(1, sizeof *print, error);
    if (!print)
        return NULL;
    read_floats(payload, &print->weight, 1, 0, MOST_EARLIER_WEIGHT);
    read_floats(payload, &print->neighbourhood.mean, 1, -2, 2);
    read_floats(payload, &print->neighbourhood.deviation, 1, NEIGHBOURS_LEAST_DEVIATION, 2);
    read_floats(payload, &print->scale, 1, 0, 1);
    print->values = (const int8_t *)read_bytes(payload, state->length);
    print->gain = gain_of(print, state->length);
    print->profile = profile_read(&state->embedder, payload);
    return print;
}

static size_t tally_bytes(const State *state)
{
    return sizeof(Tally) + state->length * sizeof(int16_t);
}

static void tally_free(Tally *tally)
{
    gathering_free(tally->gathering);
    profiler_free(tally->profiler);
    memory_wipe_free(tally, tally_bytes(tally->state));
}

static Tally *tally_new(const Model *model, const CallOptions *options, Error *error)
{
    const State *state = model->scorer_state;
    Tally *tally = memory_new(1, tally_bytes(state), error);
    if (!tally)
        return NULL;
    tally->model = model;
    tally->state = state;
    const Background background = {model->plan,
                                   state->normaliser,
                                   model->ubms,
                                   model->ubm_count,
                                   model->ubm_count > 1 ? state->embedder.views : NULL,
                                   model_search(model, options->search_width)};
    if ((tally->gathering = gathering_new(background, error)) &&
        (!options->will_enroll ||
         (tally->profiler = profiler_new(&state->embedder, background, error))))
        return tally;
    tally_free(tally);
    return NULL;
}

static void add(Tally *tally, Frames frames)
{
    gathering_add(tally->gathering, frames);
    if (tally->profiler)
        profiler_add(tally->profiler, frames);
    tally->frames += frames.count;
}

static Neighbourhood neighbourhood_of(const Tally *tally, Probe embedding)
{
    const State *state = tally->state;
    return embedded_cohort_measure(state->embedder.kernels, &state->cohort,
                                   tally->model->recipe.supervector.neighbours, embedding);
}

static void look(Tally *tally)
{
    const Embedder *embedder = &tally->state->embedder;
    _Alignas(64) float embedding[SUPERVECTOR_MAX_VALUES];
    embedder_embed(embedder, tally->gathering, embedding, NULL);
    tally->embedding =
        probe_of(embedder->kernels, embedding, embedding_length(embedder), tally->storage);
    tally->neighbourhood = neighbourhood_of(tally, tally->embedding);
    tally->looked_frames = tally->frames;
}

static Score compare(const Tally *tally, const Voiceprint *voiceprint)
{
    const Print *print = voiceprint_view(voiceprint);
    const double raw = (double)print->scale * tally->embedding.scale *
                       tally->state->embedder.kernels->dot(print->values, tally->embedding.values,
                                                           tally->state->length);
    const double tnorm =
        (raw * print->gain - tally->neighbourhood.mean) / tally->neighbourhood.deviation;
    const double znorm = (raw - print->neighbourhood.mean) / print->neighbourhood.deviation;
    return (Score){raw, (tnorm + znorm) / 2};
}

static double match(const Tally *tally, const Voiceprint *voiceprint)
{
    return compare(tally, voiceprint).normalised;
}

/* Writes the mean of the call, at that share, and of `earlier`, which may be NULL. */
static void blend(const Tally *tally, const Print *earlier, float share, float *mean)
{
    const size_t length = tally->state->length;
    for (size_t i = 0; i < length; i++)
        mean[i] = share * tally->embedding.scale * (float)tally->embedding.values[i];
    if (earlier)
        tally->state->embedder.kernels->add_rows(
            earlier->values, &(float){(1 - share) * earlier->scale}, 1, length, mean);
}

static Profile profile(const Voiceprint *voiceprint)
{
    return ((const Print *)voiceprint_view(voiceprint))->profile;
}

static bool enroll(const Tally *tally, const Voiceprint *previous, Writer *payload, Error *error)
{
    const ProductKernels *kernels = tally->state->embedder.kernels;
    const size_t length = tally->state->length;
    _Alignas(64) float mean[SUPERVECTOR_MAX_VALUES];
    _Alignas(64) int16_t storage[SUPERVECTOR_MAX_VALUES];
    const Print *earlier = previous ? voiceprint_view(previous) : NULL;
    const double seconds = front_end_seconds(tally->model->plan, tally->looked_frames);
    const float weight = (float)sqrt(MIN(seconds, MOST_WEIGHED_SECONDS));
    const float total = weight + (earlier ? earlier->weight : 0);
    blend(tally, earlier, weight / total, mean);
    const Neighbourhood around = neighbourhood_of(tally, probe_of(kernels, mean, length, storage));
    write_floats(payload,
                 (const float[]){MIN(total, MOST_EARLIER_WEIGHT), around.mean, around.deviation},
                 3);

    ByteMatrix row = {1, length, &(float){0}, (int8_t *)storage};
    byte_matrix_set(kernels, &row, 0, mean);
    byte_matrix_write(&row, payload);
    profiler_write(tally->profiler, earlier ? &earlier->profile : NULL, weight / total, payload);
    return writer_check(payload, error);
}

const Scorer SUPERVECTOR_SCORER = {
    .read = read_state,
    .free = free_state,
    .view = view,
    .tally_new = tally_new,
    .tally_free = tally_free,
    .add = add,
    .look = look,
    .score = compare,
    .match = match,
    .enroll = enroll,
    .profile = profile,
};
