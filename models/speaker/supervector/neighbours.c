#include "models/speaker/supervector/neighbours.h"

#include <math.h>

#include "models/base/memory.h"
#include "models/speaker/recipe.h"

typedef struct {
    float likeness;
    size_t member;
} Neighbour;

/* Keeps `nearest` in order, most alike first. It has room for one more than `count`. */
static void find_nearest(const ProductKernels *kernels, const ByteMatrix *cohort,
                         size_t sketch_length, const int16_t *embedding, Neighbour *nearest,
                         size_t count)
{
    const size_t first = cohort->width - sketch_length;
    for (size_t member = 0; member < cohort->rows; member++) {
        const float likeness =
            cohort->scales[member] *
            kernels->dot(byte_matrix_row(cohort, member) + first, embedding + first, sketch_length);
        size_t place = MIN(member, count);
        for (; place > 0 && nearest[place - 1].likeness < likeness; place--)
            nearest[place] = nearest[place - 1];
        nearest[place] = (Neighbour){likeness, member};
    }
}

Neighbourhood neighbours_measure(const ProductKernels *kernels, const ByteMatrix *cohort,
                                 size_t sketch_length, size_t wanted, Probe embedding)
{
    Neighbour nearest[NEIGHBOURS_MAX + 1] = {0};
    const size_t count = MIN(wanted, cohort->rows);
    find_nearest(kernels, cohort, sketch_length, embedding.values, nearest, count);
    size_t members[NEIGHBOURS_MAX];
    float scores[NEIGHBOURS_MAX];
    for (size_t i = 0; i < count; i++)
        members[i] = nearest[i].member;
    byte_matrix_dots(kernels, cohort, members, count, embedding, scores);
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
