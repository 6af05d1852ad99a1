#include "models/decision/cohort.h"

#include <math.h>
#include <stdlib.h>

#include "common/base/memory.h"

/* Of a voiceprint's score against itself. Different recordings of one voice stay below it. */
static const float COPY_SHARE = 0.7F;

/* The least diagonal of K, in standard deviations of its other entries. This ridge keeps the
 * regression from explaining the claimed voice itself. */
static const double RIDGE = 24;

/* One score in this many, rounded up, may be the caller's own under another id. */
enum {
    MEMBERS_PER_OUTLIER = 40
};

/* Residuals have heavier tails than the normal distribution, by this factor at the usual rates. */
static const double TAIL_FACTOR = 1.14;

/* For few customers. Pairs that outscore all others by the gap are one person under two ids. */
static const float SAME_PERSON_GAP = 5;
static const double CALL_WEIGHT = 0.35;
static const double USUAL_EXCESS = 0.4;
static const double DISTRUST_PER_EXCESS = 3;

bool cohort_is_copy(const CohortMatrix *matrix, size_t other, float likeness)
{
    return likeness >= COPY_SHARE * matrix->likeness[other][other];
}

static float member_likeness(const CohortMatrix *matrix, size_t i, size_t j)
{
    return matrix->likeness[matrix->members[i]][matrix->members[j]];
}

static void choose_members(CohortMatrix *matrix)
{
    matrix->size = 0;
    for (size_t i = 0; i < matrix->count; i++) {
        bool copy = false;
        for (const size_t *kept = matrix->members; kept < matrix->members + matrix->size; kept++)
            copy |= cohort_is_copy(matrix, *kept, matrix->likeness[i][*kept]);
        if (!copy)
            matrix->members[matrix->size++] = i;
    }
}

static MeanStd measure_pairs(const CohortMatrix *matrix)
{
    const double pairs = (double)(matrix->size * (matrix->size - 1)) / 2;
    double mean = 0;
    double mean_square = 0;
    for (size_t i = 0; i < matrix->size; i++) {
        for (size_t j = 0; j < i; j++) {
            const double score = member_likeness(matrix, i, j);
            mean += score / pairs;
            mean_square += score * score / pairs;
        }
    }
    return (MeanStd){(float)mean, (float)sqrt(fmax(mean_square - mean * mean, 0))};
}

/* Gauss-Jordan elimination in place. Fails unless the matrix is safely positive definite. */
static bool invert(double (*rows)[COHORT_MAX], size_t size, double least_pivot)
{
    for (size_t p = 0; p < size; p++) {
        const double pivot = rows[p][p];
        if (pivot < least_pivot)
            return false;
        rows[p][p] = 1;
        for (size_t j = 0; j < size; j++)
            rows[p][j] /= pivot;
        for (size_t i = 0; i < size; i++) {
            if (i == p)
                continue;
            const double factor = rows[i][p];
            rows[i][p] = 0;
            for (size_t j = 0; j < size; j++)
                rows[i][j] -= factor * rows[p][j];
        }
    }
    return true;
}

/* Normalised scores are not true inner products, so the ridge doubles until K can be inverted. */
void cohort_prepare(CohortMatrix *matrix)
{
    choose_members(matrix);
    const MeanStd pairs = measure_pairs(matrix);
    double ridge = RIDGE * pairs.deviation + 1;
    do {
        matrix->offset = 100 * ridge - pairs.mean;
        for (size_t i = 0; i < matrix->size; i++) {
            for (size_t j = 0; j < matrix->size; j++)
                matrix->precision[i][j] = matrix->offset + member_likeness(matrix, i, j);
            matrix->precision[i][i] = fmax(matrix->precision[i][i], 101 * ridge);
        }
        ridge *= 2;
    } while (!invert(matrix->precision, matrix->size, ridge / 16));
}

/* One claim's view of the cohort, by member. */
typedef struct {
    const CohortMatrix *matrix;
    size_t claimed; /* the member that is the claimed voiceprint, or matrix->size */
    float scores[COHORT_MAX];
    float likeness[COHORT_MAX];
} Claim;

static int compare_descending(const void *left, const void *right)
{
    const float a = *(const float *)left;
    const float b = *(const float *)right;
    return (a < b) - (a > b);
}

/* The value with `rank` higher ones, leaving out the claimed member's. */
static float ranked_value(const Claim *claim, const float *values, size_t rank)
{
    float sorted[COHORT_MAX];
    size_t count = 0;
    for (size_t j = 0; j < claim->matrix->size; j++)
        if (j != claim->claimed)
            sorted[count++] = values[j];
    qsort(sorted, count, sizeof *sorted, compare_descending);
    return sorted[rank];
}

/* K^-1 s, for scores capped at `ceiling`. The claimed member's score is replaced by its prediction
 * from the others, which is the same as leaving that member out. */
static void solve(const Claim *claim, float ceiling, double *weights)
{
    const CohortMatrix *matrix = claim->matrix;
    for (size_t i = 0; i < matrix->size; i++)
        weights[i] = 0;
    for (size_t j = 0; j < matrix->size; j++) {
        const double score = MIN(claim->scores[j], ceiling);
        for (size_t i = 0; i < matrix->size; i++)
            weights[i] += matrix->precision[j][i] * score;
    }
    if (claim->claimed == matrix->size)
        return;
    const double *row = matrix->precision[claim->claimed];
    const double residual = weights[claim->claimed] / row[claim->claimed];
    for (size_t i = 0; i < matrix->size; i++)
        weights[i] -= row[i] * residual;
}

/* The spread comes from the half of the members that is nearer to the claimed voiceprint, since
 * impostors of the customer's sex vary more. Winsorising keeps the caller's own ids out of it. */
static void regress(const Claim *claim, CohortFit *fit)
{
    const CohortMatrix *matrix = claim->matrix;
    double weights[COHORT_MAX];
    solve(claim, INFINITY, weights);
    for (size_t j = 0; j < matrix->size; j++)
        fit->prediction += (claim->likeness[j] + matrix->offset) * weights[j];

    solve(claim, ranked_value(claim, claim->scores, howmany(fit->others, MEMBERS_PER_OUTLIER)),
          weights);
    const float median = ranked_value(claim, claim->likeness, fit->others / 2);
    double squares = 0;
    for (size_t j = 0; j < matrix->size; j++) {
        if (j != claim->claimed && claim->likeness[j] >= median) {
            squares += pow(weights[j] / matrix->precision[j][j], 2);
            fit->residuals++;
        }
    }
    fit->spread = sqrt(squares / (double)fit->residuals);
}

/* The score between two customers, where number matrix->size is the claimed one. */
static float pair_likeness(const Claim *claim, size_t i, size_t j)
{
    if (i == j ||
        (claim->claimed < claim->matrix->size && (i == claim->claimed || j == claim->claimed)))
        return -INFINITY;
    return MAX(i, j) == claim->matrix->size ? claim->likeness[MIN(i, j)]
                                            : member_likeness(claim->matrix, i, j);
}

/* The highest score between two different people. A quarter of the pairs may be one person. */
static float highest_stranger_pair(const Claim *claim)
{
    float pairs[COHORT_FULL_FROM * COHORT_FULL_FROM / 2];
    size_t count = 0;
    for (size_t i = 0; i <= claim->matrix->size; i++)
        for (size_t j = 0; j < i; j++)
            if (pair_likeness(claim, i, j) > -INFINITY)
                pairs[count++] = pair_likeness(claim, i, j);
    qsort(pairs, count, sizeof *pairs, compare_descending);
    size_t first = howmany(count, 4);
    while (first > 0 && pairs[first - 1] - pairs[first] < SAME_PERSON_GAP)
        first--;
    return pairs[first];
}

/* A nearest neighbour is nearly always of the same sex, so this is blind to the mix of sexes. */
static void find_nearest(const Claim *claim, CohortFit *fit)
{
    const size_t size = claim->matrix->size;
    const float ceiling = highest_stranger_pair(claim);
    float of_call = -INFINITY;
    double total = 0;
    size_t count = 0;
    for (size_t i = 0; i <= size; i++) {
        float nearest = -INFINITY;
        for (size_t j = 0; j <= size; j++)
            if (pair_likeness(claim, i, j) <= ceiling)
                nearest = MAX(nearest, pair_likeness(claim, i, j));
        if (nearest > -INFINITY) {
            total += nearest;
            count++;
        }
        if (i < size && i != claim->claimed && claim->likeness[i] <= ceiling)
            of_call = MAX(of_call, claim->scores[i]);
    }
    fit->nearest = CALL_WEIGHT * of_call + (1 - CALL_WEIGHT) * total / (double)count;
}

CohortFit cohort_fit(const CohortMatrix *matrix, const float *scores, const float *likeness)
{
    Claim claim = {matrix, .claimed = matrix->size};
    for (size_t j = 0; j < matrix->size; j++) {
        claim.scores[j] = scores[matrix->members[j]];
        claim.likeness[j] = likeness[matrix->members[j]];
        if (cohort_is_copy(matrix, matrix->members[j], claim.likeness[j]) &&
            (claim.claimed == matrix->size || claim.likeness[j] > claim.likeness[claim.claimed]))
            claim.claimed = j;
    }
    CohortFit fit = {.others = matrix->size - (claim.claimed < matrix->size)};
    if (fit.others + 1 >= COHORT_FULL_FROM)
        regress(&claim, &fit);
    else if (fit.others >= 2) /* one other customer may as well be the same person */
        find_nearest(&claim, &fit);
    return fit;
}

/* The spread is an estimate, so the quantile is Student's, by the Cornish-Fisher expansion. */
double cohort_impostor_score(CohortFit fit, double rate)
{
    if (fit.residuals == 0)
        return -INFINITY;
    const double z = normal_deviate(MAX(rate, 1e-15));
    const double t = z * (1 + (z * z + 1) / (4 * (double)fit.residuals));
    return fit.prediction + TAIL_FACTOR * t * fit.spread;
}

double cohort_distrust(CohortFit fit, const Calibration *calibration)
{
    if (fit.others < 2 || fit.residuals > 0)
        return 0;
    const double usual = calibration_impostor_score(calibration, ENROLL_SPEECH_SECONDS,
                                                    1 / (double)(fit.others + 1));
    return DISTRUST_PER_EXCESS * fmax(fit.nearest - usual - USUAL_EXCESS, 0);
}
