#include "models/evidence/network/back_end.h"

#include <math.h>

#include "common/base/memory.h"
#include "common/base/sort.h"

enum {
    NEIGHBOURS_LEAST = 20,
    MEMBERS_PER_NEIGHBOUR = 10,
    HALF_TRUSTED_MEMBERS = 700
};

/* Not all of the neighbours' mean, since they were picked for sharing some of the voice itself. */
static const float LOCAL_MEAN_SHARE = 0.5F;

static const float VALUE_LIMIT = 1e9F;

bool back_end_init(BackEnd *back_end, size_t dimensions, size_t members, Error *error)
{
    const size_t length = ROUND_UP(dimensions, (size_t)DOT_UNIT);
    *back_end = (BackEnd){.kernels = product_kernels(isa_best()), .length = length};
    return (back_end->whitening = memory_new(length, length * sizeof(float), error)) &&
           byte_matrix_init(&back_end->cohort, members, length, error);
}

void back_end_destroy(BackEnd *back_end)
{
    free(back_end->whitening);
    byte_matrix_destroy(&back_end->cohort);
}

void back_end_write(const BackEnd *back_end, Writer *writer)
{
    write_u32(writer, back_end->cohort.rows);
    write_floats(writer, back_end->centre.values, back_end->length);
    write_floats(writer, back_end->whitening, back_end->length * back_end->length);
    byte_matrix_write(&back_end->cohort, writer);
    write_floats(writer, (float[]){back_end->typical.mean, back_end->typical.deviation}, 2);
}

bool back_end_read(BackEnd *back_end, size_t dimensions, Reader *reader, Error *error)
{
    const size_t members = read_u32(reader, BACK_END_COHORT_LEAST, BACK_END_COHORT_MAX);
    if (!back_end_init(back_end, dimensions, members, error))
        return false;
    const size_t length = back_end->length;
    read_floats(reader, back_end->centre.values, length, -VALUE_LIMIT, VALUE_LIMIT);
    read_floats(reader, back_end->whitening, length * length, -VALUE_LIMIT, VALUE_LIMIT);
    byte_matrix_read(&back_end->cohort, reader);
    read_floats(reader, &back_end->typical.mean, 1, -2, 2);
    read_floats(reader, &back_end->typical.deviation, 1, NEIGHBOURS_LEAST_DEVIATION, 2);
    return reader_has(reader, 0, error);
}

Embedding back_end_project(const BackEnd *back_end, const Embedding *embedding)
{
    Embedding projected = {0};
    for (size_t i = 0; i < back_end->length; i++) {
        const float centred = embedding->values[i] - back_end->centre.values[i];
        for (size_t j = 0; j < back_end->length; j++)
            projected.values[j] += centred * back_end->whitening[i * back_end->length + j];
    }
    return projected;
}

static size_t count_neighbours(const BackEnd *back_end)
{
    return MAX(back_end->cohort.rows / MEMBERS_PER_NEIGHBOUR, NEIGHBOURS_LEAST);
}

/* Gives a unit vector's cosines with the members, in their order and from the highest. */
static void compare(const BackEnd *back_end, const Embedding *unit, float *cosines, float *sorted)
{
    const ByteMatrix *cohort = &back_end->cohort;
    _Alignas(64) int16_t storage[EMBEDDING_MAX];
    const Probe probe = probe_of(back_end->kernels, unit->values, back_end->length, storage);
    for (size_t member = 0; member < cohort->rows; member++)
        cosines[member] = sorted[member] =
            byte_matrix_dot(back_end->kernels, cohort, member, probe);
    sort_descending(sorted, cohort->rows);
}

/* Here and below, the first `skipped` of the nearest members are left out. */
static Embedding recentre(const BackEnd *back_end, const Embedding *projected, size_t skipped)
{
    const size_t count = count_neighbours(back_end);
    float cosines[BACK_END_COHORT_MAX], sorted[BACK_END_COHORT_MAX];
    Embedding voice = embedding_unit(projected);
    compare(back_end, &voice, cosines, sorted);
    for (size_t member = 0; member < back_end->cohort.rows; member++)
        if (cosines[member] <= sorted[skipped] && cosines[member] > sorted[skipped + count])
            byte_matrix_add(back_end->kernels, &back_end->cohort, member,
                            -LOCAL_MEAN_SHARE / (float)count, voice.values);
    return embedding_unit(&voice);
}

Embedding back_end_recentre(const BackEnd *back_end, const Embedding *projected)
{
    return recentre(back_end, projected, 0);
}

static Neighbourhood measure(const BackEnd *back_end, const Embedding *unit, size_t skipped)
{
    float cosines[BACK_END_COHORT_MAX], sorted[BACK_END_COHORT_MAX];
    compare(back_end, unit, cosines, sorted);
    return neighbourhood_of_scores(sorted + skipped, count_neighbours(back_end));
}

/* Moves `from` that share of the way to `to`. */
static Neighbourhood blend(Neighbourhood from, Neighbourhood to, float share)
{
    const float deviation = from.deviation + share * (to.deviation - from.deviation);
    return (Neighbourhood){from.mean + share * (to.mean - from.mean),
                           MAX(deviation, NEIGHBOURS_LEAST_DEVIATION)};
}

void back_end_measure_cohort(BackEnd *back_end)
{
    for (size_t member = 0; member < back_end->cohort.rows; member++) {
        Embedding own = {0};
        byte_matrix_add(back_end->kernels, &back_end->cohort, member, 1, own.values);
        own = recentre(back_end, &own, 1);
        back_end->typical =
            blend(back_end->typical, measure(back_end, &own, 1), 1 / (float)(member + 1));
    }
}

/* A small cohort measures a neighbourhood so noisily that it would add errors, so the measure is
 * shrunk towards the typical one. */
void back_end_locate(const BackEnd *back_end, const Embedding *voice, VoicePoint *point)
{
    const float members = (float)back_end->cohort.rows;
    const Embedding unit = embedding_unit(voice);
    point->scale = probe_of(back_end->kernels, unit.values, back_end->length, point->values).scale;
    point->neighbourhood = blend(back_end->typical, measure(back_end, &unit, 0),
                                 members / (members + HALF_TRUSTED_MEMBERS));
}

double back_end_normalise(double cosine, Neighbourhood a, Neighbourhood b)
{
    return ((cosine - a.mean) / a.deviation + (cosine - b.mean) / b.deviation) / 2;
}
