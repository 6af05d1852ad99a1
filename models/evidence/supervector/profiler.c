#include "models/evidence/supervector/profiler.h"

#include <math.h>

#include "common/base/memory.h"
#include "models/evidence/evidence.h"

enum {
    TURN_FRAMES = 10 * LANES
};

/* The byte of a Gaussian that has an even share of the speech. */
static const double EVEN_SHARE = 48;

/* The odds of the halves' likeness grow as this power of their length. */
static const double GROWTH = 0.72;
static const double LEAST_LIKENESS = 0.02;
static const float MOST_STEADINESS = 20;
static const float MOST_NOISE = PROFILE_MAX_BYTES * UINT8_MAX * UINT8_MAX;

typedef struct {
    FrameStats *stats;
    size_t frames;
    bool stale; /* a recording has begun since its last frames */
} Half;

struct Profiler {
    const Embedder *embedder;
    const FrontEndPlan *plan;
    Half halves[2];
};

/* What is made of one half. */
typedef struct {
    _Alignas(64) float embedding[SUPERVECTOR_MAX_VALUES];
    float counts[UBMS_MAX * GMM_MAX_GAUSSIANS];
} Summary;

Profiler *profiler_new(const Embedder *embedder, Background background, Error *error)
{
    Profiler *profiler = memory_new(1, sizeof *profiler, error);
    if (!profiler)
        return NULL;
    profiler->embedder = embedder;
    profiler->plan = background.plan;
    if ((profiler->halves[0].stats = frame_stats_new(background, error)) &&
        (profiler->halves[1].stats = frame_stats_new(background, error)))
        return profiler;
    profiler_free(profiler);
    return NULL;
}

void profiler_free(Profiler *profiler)
{
    for (size_t h = 0; profiler && h < 2; h++)
        frame_stats_free(profiler->halves[h].stats);
    free(profiler);
}

static size_t frames_of(const Profiler *profiler)
{
    return profiler->halves[0].frames + profiler->halves[1].frames;
}

void profiler_add(Profiler *profiler, Frames frames)
{
    for (size_t h = 0; h < 2; h++)
        profiler->halves[h].stale |= frames.first;
    Half *half = &profiler->halves[frames_of(profiler) / TURN_FRAMES % 2];
    frame_stats_add(half->stats, (Frames){frames.rows, frames.count, .first = half->stale});
    half->frames += frames.count;
    half->stale = false;
}

static size_t length_of(const Embedder *embedder)
{
    return MIN(embedder->gaussians, PROFILE_MAX_BYTES);
}

static double root_share(const Profiler *profiler, const Summary *summaries, size_t half, size_t g)
{
    const double frames = (double)MAX(profiler->halves[half].frames, 1);
    return EVEN_SHARE *
           sqrt(summaries[half].counts[g] * (double)profiler->embedder->ubm_gaussians / frames);
}

static double steadiness_of(const Profiler *profiler, const Summary *summaries)
{
    double likeness = 0;
    for (size_t i = 0; i < embedding_length(profiler->embedder); i++)
        likeness += summaries[0].embedding[i] * summaries[1].embedding[i];
    likeness = fmin(fmax(likeness, LEAST_LIKENESS), 1 - LEAST_LIKENESS);
    return log(likeness / (1 - likeness)) -
           GROWTH * log(front_end_seconds(profiler->plan, frames_of(profiler)));
}

void profiler_write(const Profiler *profiler, const Profile *earlier, double share, Writer *writer)
{
    if (earlier && front_end_seconds(profiler->plan, frames_of(profiler)) < ENROLL_SPEECH_SECONDS)
        share = 0; /* too short to measure */
    Summary summaries[2];
    for (size_t h = 0; h < 2; h++)
        embedder_embed(profiler->embedder, profiler->halves[h].stats, summaries[h].embedding,
                       summaries[h].counts);
    double noise = 0;
    for (size_t g = 0; g < length_of(profiler->embedder); g++) {
        const double a = root_share(profiler, summaries, 0, g);
        const double b = root_share(profiler, summaries, 1, g);
        const double mean =
            share * (a + b) / 2 + (earlier ? (1 - share) * earlier->shares.bytes[g] : 0);
        write_bytes(writer, &(uint8_t){(uint8_t)MIN(lround(mean), UINT8_MAX)}, 1);
        noise += pow(share * (a - b) / 2, 2);
    }
    double steadiness = steadiness_of(profiler, summaries);
    if (earlier) {
        noise += pow(1 - share, 2) * earlier->noise;
        steadiness = earlier->steadiness + share * (steadiness - earlier->steadiness);
    }
    write_floats(writer, (const float[]){fminf((float)noise, MOST_NOISE), (float)steadiness}, 2);
}

Profile profile_read(const Embedder *embedder, Reader *reader)
{
    Profile profile = {.shares = {read_bytes(reader, length_of(embedder)), length_of(embedder)}};
    read_floats(reader, &profile.noise, 1, 0, MOST_NOISE);
    read_floats(reader, &profile.steadiness, 1, -MOST_STEADINESS, MOST_STEADINESS);
    return profile;
}
