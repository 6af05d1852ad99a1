/* The native vector of the instruction set being compiled. For kernel files only. */
#pragma once

#include <stdint.h>
#include <string.h>

#include "models/simd/isa.h"

#if defined(__x86_64__)
#include <immintrin.h>
#elif defined(__aarch64__)
#include <arm_neon.h>
#endif

/* WIDTH is the floats in a vector; ISA_TABLE names the table that a kernel file exports. */
#if defined(__AVX512F__)
#define WIDTH 16
#define ISA_TABLE(name) name##_avx512
#define X86(operation) _mm512_##operation
#elif defined(__AVX2__)
#define WIDTH 8
#define ISA_TABLE(name) name##_avx2
#define X86(operation) _mm256_##operation
#else
#define WIDTH 4
#define ISA_TABLE(name) name##_baseline
#if defined(__x86_64__)
#define X86(operation) _mm_##operation
#endif
#endif

#define INLINE static inline __attribute__((always_inline))
#define UNROLL _Pragma("GCC unroll 16")

enum {
    VECTORS = LANES / WIDTH
}; /* in one Lanes */

typedef float Floats __attribute__((vector_size(4 * WIDTH)));
typedef int32_t Ints __attribute__((vector_size(4 * WIDTH)));
typedef int16_t Shorts __attribute__((vector_size(4 * WIDTH)));
typedef long long Register __attribute__((vector_size(4 * WIDTH))); /* for x86 intrinsics */

INLINE Floats load(const float *from)
{
    Floats vector;
    memcpy(&vector, from, sizeof vector);
    return vector;
}

INLINE void store(float *to, Floats vector)
{
    memcpy(to, &vector, sizeof vector);
}

INLINE Floats splat(float value)
{
    return value - (Floats){0};
}

/* `mask` is a comparison's result. */
INLINE Floats choose(Ints mask, Floats yes, Floats no)
{
    return (Floats)((mask & (Ints)yes) | (~mask & (Ints)no));
}

/* Both give `b` where `a` is NaN. */
INLINE Floats maximum(Floats a, Floats b)
{
#if defined(X86)
    return X86(max_ps)(a, b);
#else
    return vmaxnmq_f32(a, b);
#endif
}

INLINE Floats minimum(Floats a, Floats b)
{
#if defined(X86)
    return X86(min_ps)(a, b);
#else
    return vminnmq_f32(a, b);
#endif
}

/* Leaves the higher of each pair of lanes in `*high`, and the lower in `*low`. */
INLINE void order_pair(Ints *high, Ints *low)
{
    const Ints a = *high;
    const Ints b = *low;
#if WIDTH > 4
    *high = (Ints)X86(max_epi32)((Register)a, (Register)b);
    *low = (Ints)X86(min_epi32)((Register)a, (Register)b);
#elif defined(X86)
    const Ints swap = (a ^ b) & (b > a);
    *high = a ^ swap;
    *low = b ^ swap;
#else
    *high = vmaxq_s32(a, b);
    *low = vminq_s32(a, b);
#endif
}

INLINE Floats square_root(Floats a)
{
#if defined(X86)
    return X86(sqrt_ps)(a);
#else
    return vsqrtq_f32(a);
#endif
}

/* Multiplies 16-bit lanes and adds each adjacent pair of products. */
INLINE Ints multiply_pairs(Shorts a, Shorts b)
{
#if defined(X86)
    return (Ints)X86(madd_epi16)((Register)a, (Register)b);
#else
    return vpaddq_s32(vmull_s16(vget_low_s16(a), vget_low_s16(b)), vmull_high_s16(a, b));
#endif
}

/* Loads 2 * WIDTH bytes as 16-bit lanes. */
INLINE Shorts load_bytes(const int8_t *from)
{
#if WIDTH == 16
    return (Shorts)_mm512_cvtepi8_epi16(_mm256_loadu_si256((const void *)from));
#elif WIDTH == 8
    return (Shorts)_mm256_cvtepi8_epi16(_mm_loadu_si128((const void *)from));
#else
    int8_t bytes __attribute__((vector_size(2 * WIDTH)));
    memcpy(&bytes, from, sizeof bytes);
    return __builtin_convertvector(bytes, Shorts);
#endif
}

INLINE Floats load_shorts_as_floats(const int16_t *from)
{
#if WIDTH == 8
    const Ints wide = (Ints)_mm256_cvtepi16_epi32(_mm_loadu_si128((const void *)from));
#else
    int16_t shorts __attribute__((vector_size(2 * WIDTH)));
    memcpy(&shorts, from, sizeof shorts);
    const Ints wide = __builtin_convertvector(shorts, Ints);
#endif
    return __builtin_convertvector(wide, Floats);
}

/* A prefetch cannot fault, so the address need not be within `from`'s array. */
INLINE void prefetch(const void *from, size_t bytes_on)
{
    __builtin_prefetch((const void *)((uintptr_t)from + bytes_on), 0, 2); // NOLINT(*-no-int-to-ptr)
}

INLINE Ints lane_numbers(void)
{
    Ints numbers = {0};
    UNROLL
    for (int i = 0; i < WIDTH; i++)
        numbers[i] = i;
    return numbers;
}

/* One bit for each lane of a comparison's result. */
INLINE uint32_t lane_bits(Ints mask)
{
#if WIDTH == 16
    return _mm512_movepi32_mask((__m512i)mask);
#elif defined(X86)
    return (uint32_t)X86(movemask_ps)((Floats)mask);
#else
    return (uint32_t)vaddvq_s32(mask & (Ints){1, 2, 4, 8});
#endif
}

INLINE float lane_sum(Floats vector)
{
    float sum = 0;
    UNROLL
    for (int i = 0; i < WIDTH; i++)
        sum += vector[i];
    return sum;
}

/* Natural logarithm of positive normal numbers, to 2e-7: x = m 2^e with m within a factor of
 * sqrt 2 of one, and log m = 2 atanh((m - 1) / (m + 1)). */
INLINE Floats logarithm(Floats x)
{
    const Ints exponent = ((Ints)x - 0x3f3504f3) >> 23;
    const Floats m = (Floats)((Ints)x - exponent * (1 << 23));
    const Floats t = (m - 1) / (m + 1);
    const Floats u = t * t;
    return __builtin_convertvector(exponent, Floats) * 0.69314718F +
           t * (2 + u * (2.0F / 3 + u * (2.0F / 5 + u * (2.0F / 7))));
}

/* e^x for x up to 88, to a relative 4e-6. It stops at e^-60, so that products of its results stay
 * clear of slow subnormal numbers. */
INLINE Floats exponential(Floats x)
{
    const float rounder = 0x1.8p23F; /* adding it leaves a whole number in the low bits */
    x = maximum(x, splat(-60));
    const Floats shifted = x * 1.44269504F + rounder;
    const Floats r = x - (shifted - rounder) * 0.69314718F;
    const Floats series =
        1 + r * (1 + r * (0.5F + r * (1.0F / 6 + r * (1.0F / 24 + r * (1.0F / 120)))));
    return (Floats)((Ints)series + ((Ints)shifted - (Ints)splat(rounder)) * (1 << 23));
}
