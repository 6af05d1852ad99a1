#include "models/train/ubm/order.h"

#include <math.h>

#include "common/base/memory.h"

enum {
    POWER_ITERATIONS = 30,
    SWAP_PASSES = 20
};

/* A Gaussian in key space. Keys past the count are 0. */
typedef struct {
    float keys[SORT_KEYS_MAX];
    float position;
    size_t gaussian;
} Point;

static int compare_points(const void *left, const void *right)
{
    const Point *a = left;
    const Point *b = right;
    if (a->position != b->position)
        return a->position < b->position ? -1 : 1;
    return a->gaussian < b->gaussian ? -1 : 1;
}

static Point centre_of(const Point *points, size_t count)
{
    Point centre = {0};
    for (size_t i = 0; i < count; i++)
        for (size_t k = 0; k < SORT_KEYS_MAX; k++)
            centre.keys[k] += points[i].keys[k] / (float)count;
    return centre;
}

/* Sets each position along the points' widest direction, found by power iteration. */
static void place_along_widest(Point *points, size_t count)
{
    const Point centre = centre_of(points, count);
    for (size_t i = 0; i < count; i++)
        points[i].position = points[i].keys[0] - centre.keys[0];
    for (int iteration = 0; iteration < POWER_ITERATIONS; iteration++) {
        float direction[SORT_KEYS_MAX] = {0};
        float length = 1e-20F;
        for (size_t i = 0; i < count; i++)
            for (size_t k = 0; k < SORT_KEYS_MAX; k++)
                direction[k] += points[i].position * (points[i].keys[k] - centre.keys[k]);
        for (size_t k = 0; k < SORT_KEYS_MAX; k++)
            length = hypotf(length, direction[k]);
        for (size_t i = 0; i < count; i++) {
            points[i].position = 0;
            for (size_t k = 0; k < SORT_KEYS_MAX; k++)
                points[i].position += (points[i].keys[k] - centre.keys[k]) * direction[k] / length;
        }
    }
}

static void halve_into_blocks(Point *points, size_t blocks)
{
    if (blocks < 2)
        return;
    place_along_widest(points, blocks * LANES);
    qsort(points, blocks * LANES, sizeof *points, compare_points);
    halve_into_blocks(points, blocks / 2);
    halve_into_blocks(points + blocks / 2 * LANES, blocks - blocks / 2);
}

/* Makes the swap between two blocks that most lowers their summed squared distances to their
 * centres, if any does. With u = a - b for the two points and v for the centres, the change is
 * 2 u.(v - u / LANES), which allows for the centres moving. */
static bool swap_between(Point *left, Point *right)
{
    const Point left_centre = centre_of(left, LANES);
    const Point right_centre = centre_of(right, LANES);
    float best = -1e-4F;
    size_t pair = SIZE_MAX;
    for (size_t i = 0; i < (size_t)LANES * LANES; i++) {
        float change = 0;
        for (size_t k = 0; k < SORT_KEYS_MAX; k++) {
            const float u = left[i / LANES].keys[k] - right[i % LANES].keys[k];
            change += u * (left_centre.keys[k] - right_centre.keys[k] - u / LANES);
        }
        if (change < best) {
            best = change;
            pair = i;
        }
    }
    if (pair == SIZE_MAX)
        return false;
    const Point moved = left[pair / LANES];
    left[pair / LANES] = right[pair % LANES];
    right[pair % LANES] = moved;
    return true;
}

static void tighten_blocks(Point *points, size_t blocks)
{
    bool swapped = true;
    for (int pass = 0; swapped && pass < SWAP_PASSES; pass++) {
        swapped = false;
        for (size_t a = 0; a < blocks; a++)
            for (size_t b = 0; b < a; b++)
                swapped |= swap_between(points + a * LANES, points + b * LANES);
    }
}

static void find_order(const Gmm *gmm, const SortKeys *keys, Point *points, size_t *order)
{
    for (size_t g = 0; g < gmm->gaussians; g++) {
        sort_keys_apply(keys, gmm->means + g * gmm->dimensions, gmm->dimensions, points[g].keys);
        points[g].position = points[g].keys[0];
        points[g].gaussian = g;
    }
    qsort(points, gmm->gaussians, sizeof *points, compare_points);
    if (keys->count > 1) {
        halve_into_blocks(points, gmm->gaussians / LANES);
        tighten_blocks(points, gmm->gaussians / LANES);
    }
    for (size_t g = 0; g < gmm->gaussians; g++)
        order[g] = points[g].gaussian;
}

Ubm *ubm_sorted(const Gmm *gmm, const SortKeys *keys, Error *error)
{
    size_t order[GMM_MAX_GAUSSIANS];
    Point *points = memory_new(gmm->gaussians, sizeof *points, error);
    if (!points)
        return NULL;
    find_order(gmm, keys, points, order);
    free(points);
    Gmm *sorted = gmm_copy(gmm, order, error);
    Ubm *ubm = sorted ? ubm_new(sorted, keys, error) : NULL;
    free(sorted);
    return ubm;
}
