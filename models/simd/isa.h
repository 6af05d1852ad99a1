/* Instruction sets. Each kernel file is compiled once for each, and exports a table of function
 * pointers; callers pick a table once, with the kernel header's accessor. */
#pragma once

#include <stddef.h>

typedef enum {
    ISA_BASELINE, /* SSE2 or NEON */
    ISA_AVX2,
    ISA_AVX512,
} Isa;

/* Kernels work on this many frames or Gaussians side by side, whatever the vector width. */
enum {
    LANES = 16
};

typedef struct {
    _Alignas(64) float lane[LANES];
} Lanes;

/* The best that this processor runs. It runs all lower ones too. */
Isa isa_best(void);

/* Declares the tables that a kernel file exports, and the accessor `const Type *name(Isa)`. */
#if defined(__x86_64__)
#define ISA_TABLES(Type, name)                                                                     \
    extern const Type name##_baseline, name##_avx2, name##_avx512;                                 \
    static inline const Type *name(Isa isa)                                                        \
    {                                                                                              \
        return isa == ISA_AVX512 ? &name##_avx512                                                  \
               : isa == ISA_AVX2 ? &name##_avx2                                                    \
                                 : &name##_baseline;                                               \
    }
#else
#define ISA_TABLES(Type, name)                                                                     \
    extern const Type name##_baseline;                                                             \
    static inline const Type *name(Isa isa)                                                        \
    {                                                                                              \
        (void)isa;                                                                                 \
        return &name##_baseline;                                                                   \
    }
#endif
