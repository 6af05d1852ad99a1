/* Each block is described by its mean log spectrum, and these are whitened. Speakers change slowly
 * and phonemes fast, so the first guess is the direction that varies most after smoothing (slow
 * feature analysis). Then Fisher's discriminant between the sides, and a Viterbi search for the
 * sides along it, take turns. */
#include "models/speech/caller/diarisation.h"

#include <math.h>
#include <string.h>

#include "common/base/memory.h"
#include "models/speech/caller/level.h"
#include "models/speech/caller/viterbi.h"
#include "models/speech/gate/gate.h"

enum {
    BANDS = 32,
    BAND_BINS = (BLOCK_BINS - 1) / BANDS,
    SMOOTHED_BLOCKS = 8,
    LEAST_SIDE_BLOCKS = 4,
    POWER_ITERATIONS = 30,
    REFINEMENTS = 5,
};
static const float PAUSE_DB = 22;    /* a block this far below the caller says nothing of a voice */
static const float FRAME_SHARE = 30; /* frames with under 1/30 of the peak's power do not count */

/* Of the mean variance, added to each band's. It shrinks as there are more blocks to go by. */
static const float RIDGE_BLOCKS = 1.5F;

static const float OVERFIT_BLOCKS = 90;
static const float USUAL_BLOCKS = 130; /* in 40 s */

/* In natural logarithms of likelihood. */
static const float MOST_BLOCK_EVIDENCE = 4;
static const float SWITCH_COST = 6;

typedef float Vector[BANDS];

typedef struct {
    size_t count;
    size_t blocks[DIARISATION_MAX_BLOCKS]; /* which block each point is */
    Vector points[];
} Points;

static float dot(const float *a, const float *b)
{
    float sum = 0;
    for (size_t d = 0; d < BANDS; d++)
        sum += a[d] * b[d];
    return sum;
}

static void add_scaled(float *to, float scale, const float *from)
{
    for (size_t d = 0; d < BANDS; d++)
        to[d] += scale * from[d];
}

static void describe(const GateModel *gate, const SpeechBlock *block, float *spectrum)
{
    Lanes power[BLOCK_BINS], bands[BANDS] = {0}, total = {0};
    gate_transform(gate, block->samples, power);
    for (size_t bin = 1; bin < BLOCK_BINS; bin++) {
        for (size_t f = 0; f < LANES; f++) {
            bands[(bin - 1) / BAND_BINS].lane[f] += power[bin].lane[f];
            total.lane[f] += power[bin].lane[f];
        }
    }
    const float least = total.lane[block->peak] / FRAME_SHARE;
    float frames = 0;
    for (size_t f = 0; f < LANES; f++) {
        if (block->echo >> f & 1 || total.lane[f] < least)
            continue;
        for (size_t band = 0; band < BANDS; band++)
            spectrum[band] += logf(bands[band].lane[f] + 1);
        frames++;
    }
    for (size_t band = 0; band < BANDS; band++)
        spectrum[band] /= frames;
}

static void centre(Points *points)
{
    Vector mean = {0};
    for (size_t p = 0; p < points->count; p++)
        add_scaled(mean, 1 / (float)points->count, points->points[p]);
    for (size_t p = 0; p < points->count; p++)
        add_scaled(points->points[p], -1, mean);
}

/* Divides by the Cholesky factor of the covariance. */
static void whiten(Points *points)
{
    Vector factor[BANDS] = {0};
    const float count = (float)points->count;
    for (size_t p = 0; p < points->count; p++)
        for (size_t i = 0; i < BANDS; i++)
            add_scaled(factor[i], points->points[p][i] / count, points->points[p]);
    float trace = 0;
    for (size_t i = 0; i < BANDS; i++)
        trace += factor[i][i];
    const float ridge = RIDGE_BLOCKS / count * trace / BANDS + 1e-3F;
    for (size_t i = 0; i < BANDS; i++) {
        for (size_t j = 0; j <= i; j++) {
            float value = factor[i][j];
            for (size_t k = 0; k < j; k++)
                value -= factor[i][k] * factor[j][k];
            factor[i][j] = i == j ? sqrtf(MAX(value, 0) + ridge) : value / factor[j][j];
        }
    }
    for (size_t p = 0; p < points->count; p++) {
        float *point = points->points[p];
        for (size_t i = 0; i < BANDS; i++) {
            for (size_t j = 0; j < i; j++)
                point[i] -= factor[i][j] * point[j];
            point[i] /= factor[i][i];
        }
    }
}

static void smooth(const Points *points, size_t middle, float *sum)
{
    const size_t reach = SMOOTHED_BLOCKS / 2;
    memset(sum, 0, sizeof(Vector));
    for (size_t p = MAX(middle, reach) - reach; p < MIN(middle + reach, points->count); p++)
        add_scaled(sum, 1, points->points[p]);
}

/* The smoothed points' positions along their principal direction, found by power iteration. */
static void find_slowest(const Points *points, float *positions)
{
    Vector scatter[BANDS] = {0}, direction, sum;
    for (size_t p = 0; p < points->count; p++) {
        smooth(points, p, sum);
        for (size_t d = 0; d < BANDS; d++)
            add_scaled(scatter[d], sum[d], sum);
    }
    for (size_t d = 0; d < BANDS; d++)
        direction[d] = 1;
    for (int iteration = 0; iteration < POWER_ITERATIONS; iteration++) {
        const float scale = 1 / (sqrtf(dot(direction, direction)) + 1e-20F);
        for (size_t d = 0; d < BANDS; d++)
            sum[d] = scale * dot(direction, scatter[d]);
        memcpy(direction, sum, sizeof sum);
    }
    for (size_t p = 0; p < points->count; p++) {
        smooth(points, p, sum);
        positions[p] = dot(sum, direction);
    }
}

/* One step from the points' sides to better ones. Returns the separation of those it was given. */
static float refine(const Points *points, bool *sides)
{
    Vector gap = {0}; /* between the sides' means; the points' own mean is 0 */
    float count = 0;
    for (size_t p = 0; p < points->count; p++) {
        add_scaled(gap, sides[p], points->points[p]);
        count += sides[p];
    }
    const float total = (float)points->count, share = count / total;
    if (MIN(count, total - count) < LEAST_SIDE_BLOCKS)
        return 0;
    for (size_t d = 0; d < BANDS; d++)
        gap[d] /= count * (1 - share);
    const float distance = dot(gap, gap), middle = (0.5F - share) * distance;
    float evidence[DIARISATION_MAX_BLOCKS], variance = 1e-6F;
    for (size_t p = 0; p < points->count; p++) {
        evidence[p] = dot(gap, points->points[p]) - middle;
        variance += powf(evidence[p] - (sides[p] ? distance : -distance) / 2, 2) / total;
    }
    for (size_t p = 0; p < points->count; p++)
        evidence[p] =
            MIN(MAX(evidence[p] * distance / variance, -MOST_BLOCK_EVIDENCE), MOST_BLOCK_EVIDENCE);
    viterbi_two_states(evidence, points->count, SWITCH_COST, sides);
    return MIN(share * (1 - share) * distance, 0.999F);
}

/* Tries cutting the first guess at a few places, and keeps the likeliest result. */
static float find_sides(const Points *points, bool *best)
{
    float positions[DIARISATION_MAX_BLOCKS], deviation = 0;
    find_slowest(points, positions);
    for (size_t p = 0; p < points->count; p++)
        deviation = hypotf(deviation, positions[p] / sqrtf((float)points->count));
    float best_likelihood = -INFINITY, best_separation = 0;
    for (int cut = -1; cut <= 1; cut++) {
        bool sides[DIARISATION_MAX_BLOCKS];
        float separation = 0;
        for (size_t p = 0; p < points->count; p++)
            sides[p] = positions[p] > 0.8F * deviation * (float)cut;
        for (int step = 0; step < REFINEMENTS; step++)
            separation = refine(points, sides);
        float likelihood = -(float)points->count / 2 * logf(1 - separation);
        for (size_t p = 1; p < points->count; p++)
            likelihood -= sides[p] != sides[p - 1] ? SWITCH_COST / 2 : 0;
        if (separation > 0 && likelihood > best_likelihood) {
            best_likelihood = likelihood;
            best_separation = separation;
            memcpy(best, sides, points->count * sizeof *sides);
        }
    }
    return best_separation;
}

/* A pause goes with the speech before it. */
static void list_sides(Blocks blocks, const Points *points, const bool *sides, Split *split)
{
    split->switches = 0;
    for (size_t p = 1; p < points->count; p++)
        split->switches += sides[p] != sides[p - 1];
    size_t listed = 0;
    for (size_t side = 0; side < 2; side++) {
        const size_t first = listed;
        for (size_t i = 0, p = 0; i < blocks.count; i++) {
            p += p + 1 < points->count && points->blocks[p + 1] == i;
            if (sides[p] == side)
                split->items[listed++] = blocks.items[i];
        }
        split->sides[side] = (Blocks){split->items + first, listed - first};
    }
    const Blocks first = split->sides[0], second = split->sides[1];
    split->sides[second.count > first.count] = first;
    split->sides[second.count <= first.count] = second;
}

/* With fewer blocks to fit, even one voice leaves less variance within its sides, by this factor.
 */
static float overfit(float blocks)
{
    return 1 + OVERFIT_BLOCKS / blocks;
}

bool diarise(const GateModel *gate, Blocks blocks, Split *split, Error *error)
{
    const size_t bytes = sizeof(Points) + blocks.count * sizeof(Vector);
    Points *points = memory_new(1, bytes, error);
    if (!points)
        return false;
    const float pause_db = level_of_caller(blocks) - PAUSE_DB;
    for (size_t i = 0; i < blocks.count; i++) {
        if (blocks.items[i]->level_db < pause_db)
            continue;
        points->blocks[points->count] = i;
        describe(gate, blocks.items[i], points->points[points->count++]);
    }
    bool sides[DIARISATION_MAX_BLOCKS] = {0};
    split->separation = 0;
    if (points->count >= 2 * (size_t)LEAST_SIDE_BLOCKS) {
        centre(points);
        whiten(points);
        const float found = find_sides(points, sides);
        const float within = (1 - found) * overfit((float)points->count) / overfit(USUAL_BLOCKS);
        split->separation = found > 0 ? MAX(1 - within, 0) : 0;
    }
    list_sides(blocks, points, sides, split);
    memory_wipe_free(points, bytes);
    return true;
}
