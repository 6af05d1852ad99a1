#include "models/train/trials/tail_fit.h"

#include <math.h>

#include "common/base/memory.h"
#include "common/base/sort.h"

enum {
    ANY = UINT8_MAX,
    BINS = 12,
    LEAST_TAIL_SCORES = 30,
    TRUSTED_RANK = 10
};
static const double LEAST_SLOPE = 0.5;

/* The observations that one fit is made on; ANY matches all. */
typedef struct {
    ObservedKind kind;
    size_t condition, sex;
} Group;

/* One row of a Tail, at the mean inverse_duration of its observations. */
typedef struct {
    double inverse_duration;
    double scores[TAIL_RATES];
} Curve;

/* A score against its normal deviate. */
typedef struct {
    double offset, slope;
} Line;

/* Amounts of speech go in bins of half an octave, from the least that is scored. */
static size_t bin_of(double speech_seconds)
{
    return (size_t)MIN(lround(-2 * log2(fmin(tail_inverse_duration(speech_seconds), 1))), BINS - 1);
}

static size_t collect(const Observations *observations, Group group, size_t bin, float *scores,
                      Curve *curve)
{
    size_t count = 0;
    double inverse_duration = 0;
    for (size_t i = 0; i < observations->count; i++) {
        const Observation *seen = &observations->items[i];
        if (seen->kind != group.kind ||
            (group.condition != ANY && seen->condition != group.condition) ||
            (group.sex != ANY && seen->sex != group.sex) ||
            (bin != ANY && bin_of(seen->speech_seconds) != bin))
            continue;
        scores[count++] = group.kind == OBSERVED_IMPOSTOR ? seen->score : -seen->score;
        inverse_duration += tail_inverse_duration(seen->speech_seconds);
    }
    curve->inverse_duration = inverse_duration / (double)MAX(count, 1);
    return count;
}

/* Scores against one voice go together, so what counts is the pairs of voices. Allowing each voice
 * two voiceprints, those are about a quarter of the square of the voiceprints of one sex. */
static double independent_pairs(const Observations *observations, Group group, size_t count)
{
    double pairs = 0;
    for (size_t sex = 0; sex < SEXES; sex++) {
        size_t most = 0;
        for (size_t c = 0; c < CONDITIONS_MAX; c++)
            if ((group.condition == ANY || c == group.condition) &&
                (group.sex == ANY || sex == group.sex))
                most = MAX(most, observations->voiceprints[c][sex]);
        pairs += (double)(most * most) / 4;
    }
    /* Taking the highest of several groups is a margin in itself, so theirs is halved. */
    return MAX(MIN(pairs, (double)count), 1) * (group.condition == ANY ? 1 : 4);
}

static double deviate_of_rank(size_t rank, double population)
{
    return normal_deviate(MIN(((double)rank + 0.5) / population, 0.99));
}

/* Least squares through the top 5% of the scores, raised if it passes under the last rank that is
 * well measured. */
static Line fit_line(const float *scores, size_t count, double population)
{
    const size_t top = MIN(MAX((size_t)population / 20, LEAST_TAIL_SCORES), count);
    double mean_q = 0, mean_score = 0, square = 0, product = 0;
    for (size_t rank = 0; rank < top; rank++) {
        const double q = deviate_of_rank(rank, population);
        mean_q += q / (double)top;
        mean_score += scores[rank] / (double)top;
        square += q * q / (double)top;
        product += q * scores[rank] / (double)top;
    }
    const double slope =
        MAX((product - mean_q * mean_score) / MAX(square - mean_q * mean_q, 1e-9), LEAST_SLOPE);
    const size_t last = MIN(TRUSTED_RANK, count - 1);
    return (Line){
        MAX(mean_score - slope * mean_q, scores[last] - slope * deviate_of_rank(last, population)),
        slope};
}

/* The scores themselves give each rate that they measure well, and the line gives the rarer ones.
 * A standard error is added: that from the number of voices, or from the scores above the rate. */
static void fit_curve(float *scores, size_t count, double population, double pairs, Curve *curve)
{
    sort_descending(scores, count);
    const Line line = fit_line(scores, count, population);
    for (size_t column = 0; column < TAIL_RATES; column++) {
        const double q = tail_column_deviate(column);
        const size_t rank = (size_t)(population * erfc(q / M_SQRT2) / 2);
        const double voices_error = sqrt((1 + q * q / 2) / pairs);
        const double count_error = 1 / ((q + 1 / q) * sqrt((double)MAX(rank, TRUSTED_RANK)));
        curve->scores[column] =
            (rank >= TRUSTED_RANK ? scores[rank] : line.offset + line.slope * q) +
            line.slope * MAX(voices_error, count_error);
    }
}

/* `curves` run from the briefest speech to the longest. Past the longest, a rising trend goes on.
 */
static double score_between(const Curve *curves, size_t count, double inverse_duration,
                            size_t column)
{
    if (count == 1 || inverse_duration >= curves[0].inverse_duration)
        return curves[0].scores[column];
    const Curve *next = curves + 1;
    while (next + 1 < curves + count && inverse_duration < next->inverse_duration)
        next++;
    const double from = next[-1].scores[column];
    const double to = next->scores[column];
    const double way = (next[-1].inverse_duration - inverse_duration) /
                       (next[-1].inverse_duration - next->inverse_duration);
    return way > 1 && to < from ? to : from + MIN(way, 3) * (to - from);
}

/* Where the sex is unknown, half of the impostors may be of the other one, and those are easy. */
static double population_of(const Observations *observations, Group group, size_t count)
{
    size_t known = 0;
    for (size_t c = 0; c < CONDITIONS_MAX; c++)
        known += observations->voiceprints[c][SEX_FEMALE] + observations->voiceprints[c][SEX_MALE];
    const bool mixed = group.kind == OBSERVED_IMPOSTOR && (group.sex == SEX_UNKNOWN || known == 0);
    const double easy = group.kind == OBSERVED_IMPOSTOR ? observations->easy_share : 0;
    return (double)count * (1 - easy) / (mixed ? 2 : 1);
}

static bool fit_bin(const Observations *observations, Group group, size_t bin, float *scores,
                    Curve *curve)
{
    const size_t least = bin == ANY ? 1 : group.kind == OBSERVED_IMPOSTOR ? 500 : 50;
    const size_t count = collect(observations, group, bin, scores, curve);
    if (count < least)
        return false;
    fit_curve(scores, count, population_of(observations, group, count),
              independent_pairs(observations, group, count), curve);
    return true;
}

static void raise_to_group(const Observations *observations, Group group, float *scores, Tail *tail)
{
    Curve curves[BINS];
    size_t count = 0;
    for (size_t bin = 0; bin < BINS; bin++)
        count += fit_bin(observations, group, bin, scores, &curves[count]);
    if (count == 0 && group.condition == ANY)
        count += fit_bin(observations, group, ANY, scores, &curves[0]);
    for (size_t row = 0; count > 0 && row < TAIL_DURATIONS; row++)
        for (size_t column = 0; column < TAIL_RATES; column++)
            tail->scores[row][column] =
                MAX(tail->scores[row][column],
                    (float)score_between(curves, count, tail_row_inverse_duration(row), column));
}

/* Rarer rates are extrapolated from the last columns, so a row must keep rising. */
static void keep_rising(Tail *tail)
{
    const double least_step = LEAST_SLOPE * (tail_column_deviate(1) - tail_column_deviate(0));
    for (size_t row = 0; row < TAIL_DURATIONS; row++)
        for (float *score = tail->scores[row] + 1; score < tail->scores[row] + TAIL_RATES; score++)
            *score = MAX(*score, score[-1] + (float)least_step);
}

bool tail_fit(const Observations *observations, ObservedKind kind, Tail *tail, Error *error)
{
    float *scores = memory_new(observations->count, sizeof *scores, error);
    if (!scores)
        return false;
    for (size_t row = 0; row < TAIL_DURATIONS; row++)
        for (size_t column = 0; column < TAIL_RATES; column++)
            tail->scores[row][column] = -INFINITY;
    raise_to_group(observations, (Group){kind, ANY, ANY}, scores, tail);
    /* True callers are too few to split by sex. */
    for (size_t condition = 0; condition < CONDITIONS_MAX; condition++) {
        if (kind != OBSERVED_IMPOSTOR)
            raise_to_group(observations, (Group){kind, condition, ANY}, scores, tail);
        for (size_t sex = 0; kind == OBSERVED_IMPOSTOR && sex < SEXES; sex++)
            if (observations->voiceprints[condition][sex] > 0)
                raise_to_group(observations, (Group){kind, condition, sex}, scores, tail);
    }
    keep_rising(tail);
    free(scores);
    return true;
}
