/* Transposition of a square of vectors. For kernel files only. */
#pragma once

#include "models/simd/vector.h"

/* Interleavings of two vectors within each group of four lanes, and of whole groups. */
#if WIDTH == 4
#define EACH_GROUP(a, b, c, d) a, b, c, d
#elif WIDTH == 8
#define EACH_GROUP(a, b, c, d) a, b, c, d, (a) + 4, (b) + 4, (c) + 4, (d) + 4
#define EVEN_GROUPS 0, 1, 2, 3, 8, 9, 10, 11
#define ODD_GROUPS 4, 5, 6, 7, 12, 13, 14, 15
#else
#define EACH_GROUP(a, b, c, d)                                                                     \
    a, b, c, d, (a) + 4, (b) + 4, (c) + 4, (d) + 4, (a) + 8, (b) + 8, (c) + 8, (d) + 8, (a) + 12,  \
        (b) + 12, (c) + 12, (d) + 12
#define EVEN_GROUPS 0, 1, 2, 3, 8, 9, 10, 11, 16, 17, 18, 19, 24, 25, 26, 27
#define ODD_GROUPS 4, 5, 6, 7, 12, 13, 14, 15, 20, 21, 22, 23, 28, 29, 30, 31
#endif

INLINE void transpose_groups(Floats v[4])
{
    const Floats a = __builtin_shufflevector(v[0], v[1], EACH_GROUP(0, WIDTH, 1, WIDTH + 1));
    const Floats b = __builtin_shufflevector(v[0], v[1], EACH_GROUP(2, WIDTH + 2, 3, WIDTH + 3));
    const Floats c = __builtin_shufflevector(v[2], v[3], EACH_GROUP(0, WIDTH, 1, WIDTH + 1));
    const Floats d = __builtin_shufflevector(v[2], v[3], EACH_GROUP(2, WIDTH + 2, 3, WIDTH + 3));
    v[0] = __builtin_shufflevector(a, c, EACH_GROUP(0, 1, WIDTH, WIDTH + 1));
    v[1] = __builtin_shufflevector(a, c, EACH_GROUP(2, 3, WIDTH + 2, WIDTH + 3));
    v[2] = __builtin_shufflevector(b, d, EACH_GROUP(0, 1, WIDTH, WIDTH + 1));
    v[3] = __builtin_shufflevector(b, d, EACH_GROUP(2, 3, WIDTH + 2, WIDTH + 3));
}

INLINE void transpose(Floats v[WIDTH])
{
    UNROLL
    for (int i = 0; i < WIDTH; i += 4)
        transpose_groups(v + i);
#if WIDTH > 4
    UNROLL
    for (int step = 4; step < WIDTH; step *= 2) {
        UNROLL
        for (int i = 0; i < WIDTH; i++) {
            if (i & step)
                continue;
            const Floats even = __builtin_shufflevector(v[i], v[i | step], EVEN_GROUPS);
            v[i | step] = __builtin_shufflevector(v[i], v[i | step], ODD_GROUPS);
            v[i] = even;
        }
    }
#endif
}

/* Lane i of the result is the sum of the lanes of v[i]. It overwrites `v`. */
INLINE Floats sum_each(Floats v[WIDTH])
{
    transpose(v);
    UNROLL
    for (int i = 1; i < WIDTH; i++)
        v[0] += v[i];
    return v[0];
}
