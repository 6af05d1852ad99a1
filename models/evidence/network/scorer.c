#include "models/evidence/network/scorer.h"

#include <math.h>
#include <string.h>

#include "common/base/memory.h"
#include "models/evidence/network/segments.h"

enum {
    /* A verification gains nothing from the network after a minute of speech. */
    MOST_VERIFIED_FRAMES = 20 * SEGMENT_FRAMES,
    COMPARED_AT_ONCE = 64
};

typedef struct {
    const Scorer *inner;
    const void *inner_parameters;
    float inner_weight;
    Network *network;
    BackEnd back_end;
} Parameters;

/* A voiceprint's payload is these, and then the inner scorer's. The values are the direction of a
 * weighted mean of its calls' embeddings. */
typedef struct {
    float weight;
    Neighbourhood neighbourhood;
    float scale;
    const int8_t *values;
    Profile profile; /* the inner view's */
    _Alignas(64) uint8_t inner[];
} View;

typedef struct State {
    const Parameters *parameters;
    void *inner;
    Segments *segments; /* the leader's, in a follower */
    bool follows;
    EmbeddingSum before; /* what those held at this state's start */
    size_t room_frames;  /* that the network may yet take */
    bool failed;
    Error error;

    /* As of the latest look. */
    VoicePoint point;
    double seconds;

    const void *inner_claims[];
} State;

void network_scorer_write(Span network, const BackEnd *back_end, double inner_weight,
                          Writer *section)
{
    write_bytes(section, network.bytes, network.size);
    back_end_write(back_end, section);
    write_floats(section, &(float){(float)inner_weight}, 1);
}

static void free_parameters(void *context)
{
    Parameters *parameters = context;
    back_end_destroy(&parameters->back_end);
    network_free(parameters->network);
    free(parameters);
}

static void *read_parameters(ScorerBase base, Reader *reader, Error *error)
{
    Parameters *parameters = memory_new(1, sizeof *parameters, error);
    if (!parameters)
        return NULL;
    parameters->inner = base.inner;
    parameters->inner_parameters = base.inner_parameters;
    if (!(parameters->network = network_read(reader, error)) ||
        !back_end_read(&parameters->back_end, network_dimensions(parameters->network), reader,
                       error)) {
        free_parameters(parameters);
        return NULL;
    }
    read_floats(reader, &parameters->inner_weight, 1, 0, 1);
    return parameters;
}

NetworkSummary network_scorer_summary(const void *context)
{
    const Parameters *parameters = context;
    return (NetworkSummary){network_dimensions(parameters->network),
                            parameters->back_end.cohort.rows, parameters->inner_weight};
}

Neighbourhood network_scorer_voice(const void *context, const void *voice, Embedding *embedding)
{
    const Parameters *parameters = context;
    const View *view = voice;
    *embedding = (Embedding){0};
    for (size_t i = 0; i < parameters->back_end.length; i++)
        embedding->values[i] = view->scale * (float)view->values[i];
    return view->neighbourhood;
}

const VoicePoint *network_scorer_point(const void *state)
{
    return &((const State *)state)->point;
}

static void *view(const void *context, Reader *payload, size_t *view_bytes, Error *error)
{
    const Parameters *parameters = context;
    View own = {0};
    read_floats(payload, &own.weight, 1, 0, MOST_EARLIER_WEIGHT);
    read_floats(payload, &own.neighbourhood.mean, 1, -2, 2);
    read_floats(payload, &own.neighbourhood.deviation, 1, NEIGHBOURS_LEAST_DEVIATION, 2);
    read_floats(payload, &own.scale, 1, 0, 1);
    own.values = (const int8_t *)read_bytes(payload, parameters->back_end.length);
    size_t inner_bytes = 0;
    void *inner =
        parameters->inner->view(parameters->inner_parameters, payload, &inner_bytes, error);
    *view_bytes = sizeof own + inner_bytes;
    View *whole = inner ? memory_new(1, *view_bytes, error) : NULL;
    if (whole) {
        *whole = own;
        memcpy(whole->inner, inner, inner_bytes);
        if (parameters->inner->profile)
            whole->profile = parameters->inner->profile(whole->inner);
    }
    memory_wipe_free(inner, inner_bytes);
    return whole;
}

static void free_state(void *context)
{
    State *state = context;
    if (state->inner)
        state->parameters->inner->analyser.free(state->inner);
    if (!state->follows)
        memory_wipe_free(state->segments, sizeof *state->segments);
    memory_wipe_free(state, sizeof *state);
}

static bool start_segments(State *state, const ScorerOptions *options, Error *error)
{
    if (options->leader) {
        state->follows = true;
        state->segments = ((const State *)options->leader)->segments;
        state->before = state->segments->total;
        return true;
    }
    state->room_frames = options->hears_all ? SIZE_MAX : MOST_VERIFIED_FRAMES;
    if (!(state->segments = memory_new(1, sizeof *state->segments, error)))
        return false;
    state->segments->network = state->parameters->network;
    return true;
}

static void *start(const void *context, const ScorerOptions *options, Error *error)
{
    const Parameters *parameters = context;
    State *state = memory_new(1, sizeof *state + options->claim_count * sizeof(void *), error);
    if (!state)
        return NULL;
    state->parameters = parameters;
    for (size_t c = 0; c < options->claim_count; c++)
        state->inner_claims[c] = ((const View *)options->claims[c])->inner;
    ScorerOptions inner = *options;
    inner.claims = state->inner_claims;
    inner.leader = NULL;
    if (start_segments(state, options, error) &&
        (state->inner = parameters->inner->start(parameters->inner_parameters, &inner, error)))
        return state;
    free_state(state);
    return NULL;
}

static void add(void *context, Frames frames)
{
    State *state = context;
    const size_t taken = MIN(frames.count, state->room_frames);
    state->parameters->inner->analyser.add(state->inner, frames);
    state->room_frames -= taken;
    state->failed =
        state->failed || !segments_add(state->segments, frames.mel, taken, &state->error);
}

static bool check(const State *state, Error *error)
{
    return !state->failed || error_set(error, "%s", state->error.message);
}

static bool end_recording(void *context, bool last, Error *error)
{
    (void)last;
    State *state = context;
    return check(state, error) &&
           (state->follows || segments_end_recording(state->segments, error));
}

static bool look(void *context, Evidence *evidence, Error *error)
{
    State *state = context;
    const BackEnd *back_end = &state->parameters->back_end;
    EmbeddingSum all;
    if (!check(state, error) || !segments_sum(state->segments, &all, error))
        return false;
    const float frames = (float)MAX(all.frames - state->before.frames, 1);
    Embedding mean = {0};
    embedding_add(&mean, 1 / frames, &all.sum);
    embedding_add(&mean, -1 / frames, &state->before.sum);
    const Embedding projected = back_end_project(back_end, &mean);
    const Embedding voice = back_end_recentre(back_end, &projected);
    back_end_locate(back_end, &voice, &state->point);
    state->seconds = evidence->stage.speech_seconds;
    evidence->stage.by_network = true;
    return state->parameters->inner->analyser.look(state->inner, evidence, error);
}

static Score fuse(const Parameters *parameters, const VoicePoint *point, const View *view,
                  double inner_score)
{
    const BackEnd *back_end = &parameters->back_end;
    const double cosine = (double)view->scale * point->scale *
                          back_end->kernels->dot(view->values, point->values, back_end->length);
    const double own = back_end_normalise(cosine, point->neighbourhood, view->neighbourhood);
    return (Score){cosine, own + parameters->inner_weight * (inner_score - own)};
}

static Score score(const void *context, const void *voice)
{
    const State *state = context;
    const View *view = voice;
    return fuse(state->parameters, &state->point, view,
                state->parameters->inner->score(state->inner, view->inner).normalised);
}

static double match(const void *context, const void *voice)
{
    const State *state = context;
    const View *view = voice;
    return fuse(state->parameters, &state->point, view,
                state->parameters->inner->match(state->inner, view->inner))
        .normalised;
}

/* An inner scorer that cannot compare voiceprints is left out. */
static void compare(const void *context, const void *voice, const void *const *others, size_t count,
                    float *scores)
{
    const Parameters *parameters = context;
    const View *view = voice;
    VoicePoint point = {view->neighbourhood, view->scale, {0}};
    for (size_t i = 0; i < parameters->back_end.length; i++)
        point.values[i] = (int16_t)view->values[i];
    for (size_t first = 0; first < count; first += COMPARED_AT_ONCE) {
        const size_t some = MIN(count - first, COMPARED_AT_ONCE);
        const void *inners[COMPARED_AT_ONCE];
        float inner_scores[COMPARED_AT_ONCE] = {0};
        for (size_t i = 0; i < some; i++)
            inners[i] = ((const View *)others[first + i])->inner;
        if (parameters->inner->compare)
            parameters->inner->compare(parameters->inner_parameters, view->inner, inners, some,
                                       inner_scores);
        for (size_t i = 0; i < some; i++)
            scores[first + i] =
                (float)fuse(parameters, &point, others[first + i], inner_scores[i]).normalised;
    }
}

static bool enroll(const void *context, const void *previous, Writer *payload, Error *error)
{
    const State *state = context;
    const BackEnd *back_end = &state->parameters->back_end;
    const View *earlier = previous;
    const float weight = scorer_call_weight(state->seconds);
    const float earlier_weight = earlier ? earlier->weight : 0;
    Embedding sum = {0};
    for (size_t i = 0; i < back_end->length; i++)
        sum.values[i] = weight * state->point.scale * (float)state->point.values[i] +
                        (earlier ? earlier_weight * earlier->scale * (float)earlier->values[i] : 0);
    VoicePoint point;
    back_end_locate(back_end, &sum, &point);
    write_floats(payload,
                 (const float[]){MIN(weight + earlier_weight, MOST_EARLIER_WEIGHT),
                                 point.neighbourhood.mean, point.neighbourhood.deviation},
                 3);
    ByteMatrix row = {1, back_end->length, &(float){0}, (int8_t *)point.values};
    byte_matrix_set(back_end->kernels, &row, 0, embedding_unit(&sum).values);
    byte_matrix_write(&row, payload);
    return state->parameters->inner->enroll(state->inner, earlier ? earlier->inner : NULL, payload,
                                            error);
}

static Profile profile(const void *voice)
{
    return ((const View *)voice)->profile;
}

const Scorer NETWORK_SCORER = {
    .read = read_parameters,
    .free = free_parameters,
    .view = view,
    .start = start,
    .analyser = {.add = add, .end_recording = end_recording, .look = look, .free = free_state},
    .score = score,
    .match = match,
    .compare = compare,
    .enroll = enroll,
    .profile = profile,
};
