#include "models/decision/cohort.h"

#include <math.h>

#include "common/base/memory.h"

/* Constants on the scale of scores are in the matrix's unit. */

/* Of a voiceprint's score against itself. Different recordings of one voice stay below it. */
static const float COPY_SHARE = 0.7F;

/* The least diagonal of K. It keeps the regression from explaining the claimed voice itself. */
static const double LEAST_DIAGONAL = 25;

/* Added to all of K, which leaves the scores' mean free. */
static const double OFFSET = 5000;

/* One score in this many, rounded up, may be the caller's own under another id. It is taken for
 * that if it lies this many deviations above its prediction. */
enum {
    MEMBERS_PER_OUTLIER = 30
};
static const double OUTLIER_DEVIATIONS = 3;

/* Less is rounding, as under a scorer that finds all voiceprints equally unlike. */
static const double LEAST_SPREAD = 1e-3;

/* One person's voiceprints seldom differ by more than this in their scores for one call. */
static const double RIVAL_LEAD = 5;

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

/* Normalised scores are not true inner products, so the diagonal may have to grow. */
static void find_precision(CohortMatrix *matrix)
{
    double diagonal = LEAST_DIAGONAL * matrix->unit / 2;
    do {
        diagonal *= 2;
        for (size_t i = 0; i < matrix->size; i++) {
            for (size_t j = 0; j < matrix->size; j++)
                matrix->precision[i][j] = OFFSET + member_likeness(matrix, i, j);
            matrix->precision[i][i] = fmax(matrix->precision[i][i], OFFSET + diagonal);
        }
    } while (!invert(matrix->precision, matrix->size, diagonal / 8));
}

/* One claim's view of the cohort, by member. */
typedef struct {
    const CohortMatrix *matrix;
    size_t claimed; /* the member that is the claimed voiceprint, or matrix->size */
    float scores[COHORT_MAX];
    float likeness[COHORT_MAX];
} Claim;

/* The value with `rank` higher ones, leaving out the claimed member's. */
static float ranked_value(const Claim *claim, const float *values, size_t rank)
{
    float highest[COHORT_MAX + 1];
    for (size_t place = 0; place <= rank; place++)
        highest[place] = -INFINITY;
    for (size_t j = 0; j < claim->matrix->size; j++) {
        if (j == claim->claimed)
            continue;
        size_t place = rank + 1;
        for (; place > 0 && highest[place - 1] < values[j]; place--)
            highest[place] = highest[place - 1];
        highest[place] = values[j];
    }
    return highest[rank];
}

typedef struct {
    double prediction;
    double spread;
    double residuals[COHORT_MAX];
} Regression;

/* The claimed member's score is replaced by its prediction from the others, which is the same as
 * leaving that member out. Those that are `imputed` do not count towards the spread. */
static Regression solve(const Claim *claim, const double *scores, const bool *imputed)
{
    const CohortMatrix *matrix = claim->matrix;
    double weights[COHORT_MAX] = {0};
    for (size_t j = 0; j < matrix->size; j++)
        for (size_t i = 0; i < matrix->size; i++)
            weights[i] += matrix->precision[j][i] * scores[j];
    if (claim->claimed < matrix->size) {
        const double *row = matrix->precision[claim->claimed];
        const double residual = weights[claim->claimed] / row[claim->claimed];
        for (size_t i = 0; i < matrix->size; i++)
            weights[i] -= row[i] * residual;
    }
    Regression fit = {0};
    double squares = 0;
    size_t count = 0;
    for (size_t j = 0; j < matrix->size; j++) {
        fit.prediction += (claim->likeness[j] + OFFSET) * weights[j];
        fit.residuals[j] = weights[j] / matrix->precision[j][j];
        if (j != claim->claimed && !imputed[j]) {
            squares += fit.residuals[j] * fit.residuals[j];
            count++;
        }
    }
    fit.spread = sqrt(squares / (double)count);
    return fit;
}

/* A first fit, with the highest scores winsorised, finds the outliers among them. The second has
 * their predictions in their place. */
static Regression regress(const Claim *claim, const float *scores)
{
    const size_t size = claim->matrix->size;
    const float ceiling = ranked_value(claim, scores, howmany(size, MEMBERS_PER_OUTLIER));
    double kept[COHORT_MAX] = {0};
    bool imputed[COHORT_MAX] = {0};
    for (size_t j = 0; j < size; j++)
        kept[j] = MIN(scores[j], ceiling);
    const Regression first = solve(claim, kept, imputed);
    for (size_t j = 0; j < size; j++) {
        const double predicted = kept[j] - first.residuals[j];
        imputed[j] =
            scores[j] > ceiling && scores[j] > predicted + OUTLIER_DEVIATIONS * first.spread;
        kept[j] = imputed[j] ? predicted : scores[j];
    }
    return solve(claim, kept, imputed);
}

static Claim claim_of(const CohortMatrix *matrix, const float *likeness)
{
    Claim claim = {matrix, .claimed = matrix->size};
    for (size_t j = 0; j < matrix->size; j++) {
        claim.likeness[j] = likeness[matrix->members[j]];
        if (cohort_is_copy(matrix, matrix->members[j], claim.likeness[j]) &&
            (claim.claimed == matrix->size || claim.likeness[j] > claim.likeness[claim.claimed]))
            claim.claimed = j;
    }
    return claim;
}

void cohort_prepare(CohortMatrix *matrix)
{
    choose_members(matrix);
    if (matrix->size + 1 < COHORT_FULL_FROM)
        return;
    find_precision(matrix);
    matrix->usual_spread = 0;
    for (size_t j = 0; j < matrix->size; j++) {
        const Claim claim = claim_of(matrix, matrix->likeness[matrix->members[j]]);
        matrix->usual_spread += regress(&claim, claim.likeness).spread / (double)matrix->size;
    }
}

/* A voiceprint that holds more of a shared sound than most has a wider spread of its own. */
static void predict(const Claim *claim, CohortFit *fit)
{
    const double unit = claim->matrix->unit;
    const CohortTail tail = claim->matrix->tail;
    const double usual = claim->matrix->usual_spread;
    const double ratio = usual > LEAST_SPREAD ? regress(claim, claim->likeness).spread / usual : 1;
    const Regression call = regress(claim, claim->scores);
    fit->rival = ranked_value(claim, claim->scores, 0) - RIVAL_LEAD * unit;
    fit->prediction = call.prediction;
    fit->spread = tail.factor * unit * pow(call.spread / unit, tail.power) * ratio;
}

static double find_nearest(const Claim *claim)
{
    size_t members[FEW_CUSTOMERS_MAX];
    FewCustomers few = {claim->matrix->unit, .count = 1};
    for (size_t j = 0; j < claim->matrix->size; j++) {
        if (j == claim->claimed)
            continue;
        const size_t last = few.count++;
        members[last] = j;
        few.call[last] = claim->scores[j];
        few.pairs[0][last] = few.pairs[last][0] = claim->likeness[j];
        for (size_t i = 1; i < last; i++)
            few.pairs[i][last] = few.pairs[last][i] = member_likeness(claim->matrix, members[i], j);
    }
    return few_customers_nearest(&few);
}

static bool is_full(CohortFit fit)
{
    return fit.others + 1 >= COHORT_FULL_FROM;
}

CohortFit cohort_fit(const CohortMatrix *matrix, const float *scores, const float *likeness)
{
    Claim claim = claim_of(matrix, likeness);
    for (size_t j = 0; j < matrix->size; j++)
        claim.scores[j] = scores[matrix->members[j]];
    CohortFit fit = {.others = matrix->size - (claim.claimed < matrix->size)};
    if (is_full(fit))
        predict(&claim, &fit);
    else
        fit.nearest = find_nearest(&claim);
    return fit;
}

/* The spread is estimated twice over, so the quantile is Student's with half as many degrees of
 * freedom as there are members, by the Cornish-Fisher expansion. */
double cohort_impostor_score(CohortFit fit, double rate)
{
    if (!is_full(fit))
        return -INFINITY;
    const double z = normal_deviate(MAX(rate, 1e-15));
    const double t = z * (1 + (z * z + 1) / (2 * (double)fit.others));
    return fit.prediction + t * fit.spread;
}

double cohort_rival_score(CohortFit fit)
{
    return is_full(fit) ? fit.rival : -INFINITY;
}
