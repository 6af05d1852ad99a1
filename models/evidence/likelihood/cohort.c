#include "models/evidence/likelihood/cohort.h"

#include <math.h>

#include "common/base/memory.h"
#include "models/evidence/likelihood/adaptation.h"

static const double LEAST_DEVIATION = 0.005;

static void interleave_member(Cohort *cohort, const Gmm *gmm, size_t member, const int8_t *offsets)
{
    const size_t groups = howmany(cohort->members, LANES);
    const size_t pairs = howmany(gmm->dimensions, 2);
    for (size_t g = 0; g < gmm->gaussians; g++, offsets += gmm->dimensions) {
        const size_t group = g * groups + member / LANES;
        int8_t *first = cohort->offsets + 2 * (group * pairs * LANES + member % LANES);
        for (size_t d = 0; d < gmm->dimensions; d++)
            first[d / 2 * 2 * LANES + d % 2] = offsets[d];
        cohort->biases[group].lane[member % LANES] = adaptation_bias(offsets, gmm->dimensions);
    }
}

bool cohort_read(Cohort *cohort, const Gmm *gmm, size_t stride, Reader *reader, Error *error)
{
    const size_t member_bytes = gmm->gaussians * gmm->dimensions;
    cohort->members = read_u32(reader, 1, (size_t)BANK_MAX_GROUPS * LANES);
    const size_t groups = gmm->gaussians * howmany(cohort->members, LANES);
    if (!reader_has(reader, cohort->members * member_bytes, error) ||
        !(cohort->offsets = memory_new(groups, ROUND_UP(gmm->dimensions, 2) * LANES, error)) ||
        !(cohort->biases = memory_new(groups, sizeof(Lanes), error)) ||
        !(cohort->means = memory_new(gmm->gaussians * stride, sizeof(float), error)) ||
        !(cohort->scales = memory_new(gmm->gaussians * stride, sizeof(float), error)))
        return false;
    for (size_t member = 0; member < cohort->members; member++)
        interleave_member(cohort, gmm, member, (const int8_t *)read_bytes(reader, member_bytes));
    for (size_t i = 0; i < member_bytes; i++) {
        const size_t at = i / gmm->dimensions * stride + i % gmm->dimensions;
        cohort->means[at] = gmm->means[i];
        cohort->scales[at] = 1 / sqrtf(gmm->variances[i]);
    }
    return true;
}

void cohort_destroy(Cohort *cohort)
{
    free(cohort->offsets);
    free(cohort->biases);
    free(cohort->means);
    free(cohort->scales);
}

OffsetBank cohort_bank(const Cohort *cohort)
{
    return (OffsetBank){howmany(cohort->members, LANES), cohort->offsets, cohort->biases};
}

Spread cohort_spread(const Cohort *cohort, const double *totals, size_t frames)
{
    double mean = 0;
    double variance = 0;
    for (size_t m = 0; m < cohort->members; m++)
        mean += totals[m] / (double)cohort->members;
    for (size_t m = 0; m < cohort->members; m++)
        variance += (totals[m] - mean) * (totals[m] - mean) / (double)cohort->members;
    return (Spread){mean / (double)frames, MAX(sqrt(variance) / (double)frames, LEAST_DEVIATION)};
}
