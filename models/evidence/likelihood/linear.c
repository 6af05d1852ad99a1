#include "models/evidence/likelihood/linear.h"

#include <math.h>

#include "common/base/memory.h"

static const float PRODUCT_SCALE = 1.0F / (OFFSET_STEPS * DISTANCE_STEPS);
static const float LEAST_COUNT = 0.02F;

static size_t probe_bytes(size_t gaussians, size_t dimensions)
{
    return sizeof(LinearProbe) + gaussians * (sizeof(float) + (dimensions + 1) * sizeof(int16_t));
}

LinearProbe *linear_probe_new(const Gmm *gmm, Error *error)
{
    LinearProbe *probe = memory_new(1, probe_bytes(gmm->gaussians, gmm->dimensions), error);
    if (!probe)
        return NULL;
    probe->gaussians = gmm->gaussians;
    probe->dimensions = gmm->dimensions;
    probe->counts = (float *)(probe + 1);
    probe->distances = (int16_t *)(probe->counts + gmm->gaussians);
    return probe;
}

void linear_probe_free(LinearProbe *probe)
{
    if (probe)
        memory_wipe_free(probe, probe_bytes(probe->gaussians, probe->dimensions));
}

static void add_cohort(const LinearProbe *probe, const Cohort *cohort, size_t g, double *totals)
{
    const size_t groups = howmany(cohort->members, LANES);
    const size_t pairs = howmany(probe->dimensions, 2);
    const int16_t *distances = probe->distances + g * probe->dimensions;
    for (size_t group = 0; group < groups; group++) {
        const int8_t *offsets = cohort->offsets + (g * groups + group) * pairs * 2 * LANES;
        int32_t products[LANES] = {0};
        for (size_t p = 0; p < pairs; p++, offsets += 2 * LANES)
            for (size_t m = 0; m < LANES; m++)
                products[m] +=
                    offsets[2 * m] * distances[2 * p] + offsets[2 * m + 1] * distances[2 * p + 1];
        for (size_t m = 0; m < LANES; m++)
            totals[group * LANES + m] +=
                probe->counts[g] *
                ((float)products[m] * PRODUCT_SCALE + cohort->biases[g * groups + group].lane[m]);
    }
}

void linear_probe_update(LinearProbe *probe, const Statistics *statistics, const Cohort *cohort)
{
    double totals[BANK_MAX_GROUPS * LANES] = {0};
    probe->frames = statistics->frames;
    for (size_t g = 0; g < probe->gaussians; g++) {
        const float count = statistics->counts[g];
        probe->counts[g] = count < LEAST_COUNT ? 0 : count;
        if (count < LEAST_COUNT)
            continue;
        for (size_t d = 0, at = g * statistics->stride; d < probe->dimensions; d++, at++) {
            const float distance = (statistics->sums[at] / count - cohort->means[at]) *
                                   cohort->scales[at] * DISTANCE_STEPS;
            probe->distances[g * probe->dimensions + d] =
                (int16_t)lrintf(MIN(MAX(distance, -INT16_MAX), INT16_MAX));
        }
        add_cohort(probe, cohort, g, totals);
    }
    probe->spread = cohort_spread(cohort, totals, probe->frames);
}

double linear_probe_match(const LinearProbe *probe, const Adaptation *model)
{
    double total = 0;
    for (size_t g = 0; g < probe->gaussians; g++) {
        if (probe->counts[g] == 0)
            continue;
        int32_t product = 0;
        for (size_t at = g * probe->dimensions; at < (g + 1) * probe->dimensions; at++)
            product += model->offsets[at] * probe->distances[at];
        total += probe->counts[g] * ((float)product * PRODUCT_SCALE + model->biases[g]);
    }
    return (total / (double)probe->frames - probe->spread.mean) / probe->spread.deviation;
}
