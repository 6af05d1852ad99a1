#include "models/train/trials/familiarity_fit.h"

#include <lapacke.h>
#include <math.h>
#include <string.h>

#include "common/base/memory.h"

enum {
    FOLDS = 4,
    LEAST_PROFILES = 40,
    MOST_FITTED = 1000,
    PROFILES_PER_DIRECTION = 4
};
static const double LEAST_DEVIATION = 0.2;

/* Lists keep a speaker's enrollments together, and conditions often repeat the speakers in order,
 * so folds by place in the list mostly keep a voice on one side. */
static size_t fold_of(const Observations *observations, const SeenProfile *profile)
{
    return profile->place * FOLDS / observations->condition_profiles[profile->condition];
}

static size_t gather_rows(const Observations *observations, size_t left_out, float *rows,
                          float *mean)
{
    const size_t length = observations->profile_length;
    const size_t step = howmany(observations->profile_count, MOST_FITTED);
    size_t count = 0;
    for (size_t p = 0; p < observations->profile_count; p += step) {
        if (fold_of(observations, &observations->profiles[p]) == left_out)
            continue;
        for (size_t i = 0; i < length; i++)
            rows[count * length + i] = observations->profiles[p].bytes[i];
        count++;
    }
    memset(mean, 0, length * sizeof *mean);
    for (size_t i = 0; i < count * length; i++)
        mean[i % length] += rows[i] / (float)count;
    for (size_t i = 0; i < count * length; i++)
        rows[i] -= mean[i % length];
    return count;
}

/* Read by columns, the rows are profiles side by side, and their left singular vectors replace
 * them. */
static bool fit_directions(const Observations *observations, size_t left_out, float *rows,
                           Familiarity *familiarity, Error *error)
{
    const size_t length = familiarity->length = observations->profile_length;
    const size_t count = gather_rows(observations, left_out, rows, familiarity->mean);
    float values[MOST_FITTED];
    float spare[MOST_FITTED];
    if (LAPACKE_sgesvd(LAPACK_COL_MAJOR, 'O', 'N', (int)length, (int)count, rows, (int)length,
                       values, NULL, 1, NULL, 1, spare) != 0)
        return error_set(error, "the enrollments' profiles cannot be analysed");
    const size_t wanted = MIN(MIN(count, length) / PROFILES_PER_DIRECTION, FAMILIAR_DIRECTIONS);
    for (size_t i = 0; i < length; i++)
        for (size_t k = 0; k < FAMILIAR_DIRECTIONS; k++)
            familiarity->directions[i][k] = k < wanted ? rows[k * length + i] : 0;
    return true;
}

typedef struct {
    double sum, squares;
} Spread;

static void spread_add(Spread *spread, double value)
{
    spread->sum += value;
    spread->squares += value * value;
}

static MeanStd mean_std_of(Spread spread, size_t count)
{
    const double mean = spread.sum / (double)count;
    const double variance = spread.squares / (double)count - mean * mean;
    return (MeanStd){(float)mean, (float)fmax(sqrt(fmax(variance, 0)), LEAST_DEVIATION)};
}

/* The usual distance is that of each fold from a fit that left it out. */
static bool fit_by_folds(const Observations *observations, float *rows, Familiarity *familiarity,
                         Error *error)
{
    Spread distances = {0};
    Spread steadiness = {0};
    for (size_t fold = 0; fold < FOLDS; fold++) {
        if (!fit_directions(observations, fold, rows, familiarity, error))
            return false;
        for (size_t p = 0; p < observations->profile_count; p++) {
            const SeenProfile *seen = &observations->profiles[p];
            if (fold_of(observations, seen) != fold)
                continue;
            const Profile profile = {
                {seen->bytes, observations->profile_length}, seen->noise, seen->steadiness};
            spread_add(&distances, familiarity_distance(familiarity, profile));
            spread_add(&steadiness, seen->steadiness);
        }
    }
    familiarity->distance = mean_std_of(distances, observations->profile_count);
    familiarity->steadiness = mean_std_of(steadiness, observations->profile_count);
    return fit_directions(observations, FOLDS, rows, familiarity, error);
}

bool familiarity_fit(const Observations *observations, Familiarity *familiarity, Error *error)
{
    familiarity->length = 0;
    if (observations->profile_count < LEAST_PROFILES)
        return true;
    float *rows = memory_new(MOST_FITTED, observations->profile_length * sizeof *rows, error);
    const bool fitted = rows && fit_by_folds(observations, rows, familiarity, error);
    free(rows);
    return fitted;
}
