/* Linear discriminant analysis: how rows vary within and between their classes. */
#pragma once

#include <stddef.h>

#include "common/base/error.h"

/* Class c has the rows from starts[c] to starts[c + 1]. */
typedef struct {
    size_t count;
    size_t *starts;
} Classes;

static inline size_t classes_rows(Classes classes)
{
    return classes.starts[classes.count];
}

/* Covariances, of which only the upper triangles are kept. */
typedef struct {
    size_t size;
    float *mean;
    float *within;
    float *between; /* of the classes' true means, so less what sampling adds */
} Scatter;

/* Overwrites the rows. Destroy the scatter even after a failure. */
MUST_CHECK bool scatter_measure(Scatter *scatter, float *rows, size_t size, Classes classes,
                                Error *error);
void scatter_destroy(Scatter *scatter);

/* The mean variance within classes. */
float scatter_level(const Scatter *scatter);

/* Writes the `count` directions that best part the classes, as rows. Each gives unit variance
 * within classes, once `ridge` is added to the variances; it is then weighted by the share of its
 * variance that lies between classes, to the power `emphasis`. */
MUST_CHECK bool scatter_discriminate(const Scatter *scatter, float ridge, double emphasis,
                                     size_t count, float *directions, Error *error);
