#include "models/simd/spectrum.h"

#include <assert.h>
#include <math.h>

void fft_plan_init(FftPlan *plan, size_t size)
{
    assert(size >= 16 && size <= FFT_MAX_SIZE && (size & (size - 1)) == 0);
    plan->size = size;
    for (size_t i = 0; i < size; i++) {
        const double angle = -2 * M_PI * (double)i / (double)size;
        plan->cosine[i] = (float)cos(angle);
        plan->sine[i] = (float)sin(angle);
    }
    plan->reversed[0] = 0;
    for (size_t i = 1; i < size / 2; i++)
        plan->reversed[i] = (uint16_t)(plan->reversed[i / 2] / 2 + i % 2 * size / 4);
}
