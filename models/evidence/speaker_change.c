#include "models/evidence/speaker_change.h"

#include <math.h>
#include <string.h>

#include "common/base/memory.h"
#include "models/evidence/evidence.h"

enum {
    SIZE = 32,
    MAX_UNITS = 384,
    LEAST_PIECES = 32,
    FIRST_PIECES = 3,
    LEAST_SIDE_PART = 6,
    POWER_ITERATIONS = 30
};
static const double PIECE_SECONDS = 0.96;

/* Features past those in use are 0. */
typedef float Vector[SIZE];

typedef struct {
    size_t frames;
    size_t doublings; /* a unit is LANES frames, doubled this often */
    Vector units[MAX_UNITS];
    double totals[SIZE];
    double products[SIZE][SIZE];
} Sums;

struct SpeakerChange {
    const FrontEndPlan *plan;
    size_t features[SIZE];
    size_t feature_count;
    Sums sums;
};

/* Deltas average to nothing, and loudness and voicing follow the words more than the voice. */
SpeakerChange *speaker_change_new(const FrontEndPlan *plan, Error *error)
{
    SpeakerChange *change = memory_new(1, sizeof *change, error);
    if (!change)
        return NULL;
    change->plan = plan;
    for (size_t i = 0; i < plan->dimensions && change->feature_count < SIZE; i++) {
        const Feature feature = plan->config.features.items[i];
        if (feature.derivative == 0 && (feature.number > 0 || feature.kind == SOURCE_PITCH))
            change->features[change->feature_count++] = i;
    }
    return change;
}

void speaker_change_free(SpeakerChange *change)
{
    memory_wipe_free(change, sizeof *change);
}

static void add_scaled(float *to, float scale, const float *from)
{
    for (size_t d = 0; d < SIZE; d++)
        to[d] += scale * from[d];
}

static float dot(const float *a, const float *b)
{
    float sum = 0;
    for (size_t d = 0; d < SIZE; d++)
        sum += a[d] * b[d];
    return sum;
}

/* Adds up each run of `run` units into the first `count`, and clears the rest. */
static void join_units(Sums *sums, size_t run, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        Vector sum = {0};
        for (size_t unit = i * run; unit < (i + 1) * run; unit++)
            add_scaled(sum, 1, sums->units[unit]);
        memcpy(sums->units[i], sum, sizeof sum);
    }
    memset(sums->units + count, 0, (MAX_UNITS - count) * sizeof(Vector));
}

void speaker_change_add(SpeakerChange *change, Frames frames)
{
    Sums *sums = &change->sums;
    if (sums->frames / LANES >> sums->doublings == MAX_UNITS) {
        join_units(sums, 2, MAX_UNITS / 2);
        sums->doublings++;
    }
    Vector total = {0};
    Vector products[SIZE] = {0};
    for (size_t f = 0; f < frames.count; f++) {
        Vector x = {0};
        for (size_t d = 0; d < change->feature_count; d++)
            x[d] = frames.rows[f * change->plan->stride + change->features[d]];
        add_scaled(total, 1, x);
        for (size_t d = 0; d < SIZE; d++)
            add_scaled(products[d], x[d], x);
    }
    add_scaled(sums->units[sums->frames / LANES >> sums->doublings], 1, total);
    for (size_t i = 0; i < SIZE; i++) {
        sums->totals[i] += total[i];
        for (size_t j = 0; j < SIZE; j++)
            sums->products[i][j] += products[i][j];
    }
    sums->frames += frames.count;
}

static void centre_pieces(Sums *sums, size_t pieces)
{
    Vector mean = {0};
    for (size_t p = 0; p < pieces; p++)
        add_scaled(mean, 1 / (float)pieces, sums->units[p]);
    for (size_t p = 0; p < pieces; p++)
        add_scaled(sums->units[p], -1, mean);
}

/* SpeakerChange `products` into the Cholesky factor of the frames' covariance within their pieces.
 */
static void factor_scatter(Sums *sums, size_t pieces, size_t piece_frames)
{
    for (size_t i = 0; i < SIZE; i++) {
        for (size_t j = 0; j <= i; j++) {
            double value =
                (sums->products[i][j] - sums->totals[i] * sums->totals[j] / (double)sums->frames) /
                (double)sums->frames;
            for (size_t p = 0; p < pieces; p++)
                value -= (double)sums->units[p][i] * sums->units[p][j] /
                         (double)(pieces * piece_frames * piece_frames);
            for (size_t k = 0; k < j; k++)
                value -= sums->products[i][k] * sums->products[j][k];
            sums->products[i][j] = i == j ? sqrt(MAX(value, 1e-3)) : value / sums->products[j][j];
        }
    }
}

/* Takes from each piece the mean of those so far. One voice that drifts then counts for little,
 * while turns, and a handover, still stand out. */
static void remove_drift(Sums *sums, size_t pieces)
{
    Vector total = {0};
    size_t summed = 0;
    for (size_t p = 0; p < pieces; p++) {
        for (; summed < MIN(MAX(p + 1, FIRST_PIECES), pieces); summed++)
            add_scaled(total, 1, sums->units[summed]);
        add_scaled(sums->units[p], -1 / (float)summed, total);
    }
    centre_pieces(sums, pieces);
}

/* Plays down the directions in which words differ. */
static void whiten_pieces(Sums *sums, size_t pieces)
{
    for (size_t p = 0; p < pieces; p++) {
        float *piece = sums->units[p];
        for (size_t i = 0; i < SIZE; i++) {
            double value = piece[i];
            for (size_t j = 0; j < i; j++)
                value -= sums->products[i][j] * piece[j];
            piece[i] = (float)(value / sums->products[i][i]);
        }
    }
}

typedef struct {
    float position;
    const float *piece;
} Place;

static int compare_places(const void *left, const void *right)
{
    const float a = ((const Place *)left)->position;
    const float b = ((const Place *)right)->position;
    return (a > b) - (a < b);
}

/* Orders the pieces along the direction in which neighbouring pairs, which mostly share a speaker,
 * spread the most. */
static void line_up(const Sums *sums, size_t pieces, Place *places)
{
    Vector direction;
    for (size_t d = 0; d < SIZE; d++)
        direction[d] = 1;
    for (int iteration = 0; iteration < POWER_ITERATIONS; iteration++) {
        const float scale = 1 / (sqrtf(dot(direction, direction)) + 1e-20F);
        for (size_t p = 0; p < pieces; p++)
            places[p] = (Place){dot(direction, sums->units[p]) * scale, sums->units[p]};
        memset(direction, 0, sizeof direction);
        for (size_t p = 1; p < pieces; p++) {
            add_scaled(direction, places[p - 1].position + places[p].position, sums->units[p - 1]);
            add_scaled(direction, places[p - 1].position + places[p].position, sums->units[p]);
        }
    }
    qsort(places, pieces, sizeof *places, compare_places);
}

/* The largest share of the pieces' sum of squares that lies between two sides of the line. */
static double explained_share(const Place *places, size_t pieces)
{
    Vector side = {0};
    double between = 0;
    double total = 0;
    for (size_t count = 1; count <= pieces; count++) {
        const float *piece = places[count - 1].piece;
        total += dot(piece, piece);
        add_scaled(side, 1, piece);
        if (MIN(count, pieces - count) >= pieces / LEAST_SIDE_PART)
            between =
                MAX(between, dot(side, side) * (double)pieces / (double)(count * (pieces - count)));
    }
    return between / (total + 1e-9);
}

/* On this scale honest scores spread about as widely as normalised ones, as the calibration
 * expects. */
double speaker_change_score_of(double share)
{
    return -4 * log(share + 1e-3);
}

static double score_pieces(SpeakerChange *change)
{
    Sums *sums = &change->sums;
    const size_t unit_frames = (size_t)LANES << sums->doublings;
    const size_t units = sums->frames / unit_frames;
    const size_t wanted =
        (size_t)lround(PIECE_SECONDS / front_end_seconds(change->plan, unit_frames));
    const size_t run = MAX(MIN(wanted, (units + LEAST_PIECES / 2) / LEAST_PIECES), 1);
    const size_t pieces = units / run;
    Place places[MAX_UNITS];
    join_units(sums, run, pieces);
    centre_pieces(sums, pieces);
    factor_scatter(sums, pieces, run * unit_frames);
    remove_drift(sums, pieces);
    whiten_pieces(sums, pieces);
    line_up(sums, pieces, places);
    return speaker_change_score_of(explained_share(places, pieces));
}

double speaker_change_conclude(SpeakerChange *change)
{
    const bool enough =
        front_end_seconds(change->plan, change->sums.frames) >= ENROLL_SPEECH_SECONDS;
    const double score = enough ? score_pieces(change) : INFINITY;
    memset(&change->sums, 0, sizeof change->sums);
    return score;
}
