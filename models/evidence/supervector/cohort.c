#include "models/evidence/supervector/cohort.h"

#include <math.h>

#include "common/base/memory.h"
#include "models/evidence/recipe.h"

enum {
    SHIFTED_NEIGHBOURS = 6
};

/* Ordinary voices' shifted neighbours score up to this many deviations above their natural ones. */
static const float USUAL_EXCESS = 2;
static const float DEVIATION_PER_EXCESS = 0.45F;

typedef struct {
    size_t first, count;
} Members;

/* Most alike first. */
typedef struct {
    size_t members[NEIGHBOURS_MAX + 1];
    float likeness[NEIGHBOURS_MAX + 1];
} Nearest;

bool embedded_cohort_init(EmbeddedCohort *cohort, size_t members, size_t length,
                          size_t sketch_length, Error *error)
{
    *cohort = (EmbeddedCohort){.natural = members};
    return nibble_matrix_init(&cohort->supervectors, members, length, error) &&
           byte_matrix_init(&cohort->sketches, members, sketch_length, error);
}

void embedded_cohort_destroy(EmbeddedCohort *cohort)
{
    nibble_matrix_destroy(&cohort->supervectors);
    byte_matrix_destroy(&cohort->sketches);
}

void embedded_cohort_write(const EmbeddedCohort *cohort, Writer *writer)
{
    write_u32(writer, cohort->natural);
    nibble_matrix_write(&cohort->supervectors, writer);
    byte_matrix_write(&cohort->sketches, writer);
}

void embedded_cohort_read(EmbeddedCohort *cohort, Reader *reader)
{
    cohort->natural = read_u32(reader, 1, cohort->sketches.rows);
    nibble_matrix_read(&cohort->supervectors, reader);
    byte_matrix_read(&cohort->sketches, reader);
}

void embedded_cohort_set(const ProductKernels *kernels, EmbeddedCohort *cohort, size_t member,
                         const float *embedding)
{
    nibble_matrix_set(&cohort->supervectors, member, embedding);
    byte_matrix_set(kernels, &cohort->sketches, member, embedding + cohort->supervectors.width);
}

static void find_nearest(const ProductKernels *kernels, const ByteMatrix *sketches, Probe sketch,
                         Members among, size_t count, Nearest *nearest)
{
    for (size_t member = among.first; member < among.first + among.count; member++) {
        const float likeness = byte_matrix_dot(kernels, sketches, member, sketch);
        size_t place = MIN(member - among.first, count);
        for (; place > 0 && nearest->likeness[place - 1] < likeness; place--) {
            nearest->likeness[place] = nearest->likeness[place - 1];
            nearest->members[place] = nearest->members[place - 1];
        }
        nearest->likeness[place] = likeness;
        nearest->members[place] = member;
    }
}

Neighbourhood neighbourhood_of_scores(const float *scores, size_t count)
{
    double mean = 0;
    double mean_square = 0;
    for (size_t i = 0; i < count; i++) {
        const double score = scores[i];
        mean += score / (double)count;
        mean_square += score * score / (double)count;
    }
    const float deviation = (float)sqrt(MAX(mean_square - mean * mean, 0));
    return (Neighbourhood){(float)mean, MAX(deviation, NEIGHBOURS_LEAST_DEVIATION)};
}

static Neighbourhood measure_among(const ProductKernels *kernels, const EmbeddedCohort *cohort,
                                   Members among, size_t neighbours, Probe embedding)
{
    const size_t count = MIN(neighbours, among.count);
    const Probe sketch = {embedding.values + cohort->supervectors.width, embedding.scale};
    Nearest nearest = {0};
    float scores[NEIGHBOURS_MAX];
    find_nearest(kernels, &cohort->sketches, sketch, among, count, &nearest);
    nibble_matrix_dots(&cohort->supervectors, nearest.members, count, embedding, scores);
    for (size_t i = 0; i < count; i++)
        scores[i] += nearest.likeness[i];
    return neighbourhood_of_scores(scores, count);
}

Neighbourhood embedded_cohort_measure(const ProductKernels *kernels, const EmbeddedCohort *cohort,
                                      size_t neighbours, Probe embedding)
{
    const Members shifted = {cohort->natural, cohort->sketches.rows - cohort->natural};
    const Neighbourhood usual =
        measure_among(kernels, cohort, (Members){0, cohort->natural}, neighbours, embedding);
    if (shifted.count == 0)
        return usual;
    const float strange =
        measure_among(kernels, cohort, shifted, SHIFTED_NEIGHBOURS, embedding).mean;
    const float excess = MAX(strange - usual.mean - USUAL_EXCESS * usual.deviation, 0);
    return (Neighbourhood){usual.mean + excess, usual.deviation + DEVIATION_PER_EXCESS * excess};
}
