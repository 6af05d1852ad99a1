#include "models/decision/familiarity.h"

#include <math.h>

#include "common/base/memory.h"

/* The two measures' deviations are added up. Past the free ones, the margin soon reaches a step
 * that still lets such voices' owners through. Only a great distance takes it higher. */
static const double DISTANCE_WEIGHT = 0.6;
static const double FREE_DEVIATIONS = 1.6;
static const double MARGIN_PER_DEVIATION = 5;
static const double STEP = 3.5;
static const double GREAT_DISTANCE = 2;
static const double MARGIN_PER_DISTANCE = 2.5;

static const double MOST_NOISE_SHARE = 0.85;

double familiarity_distance(const Familiarity *familiarity, Profile profile)
{
    float along[FAMILIAR_DIRECTIONS] = {0};
    double squares = 0;
    for (size_t i = 0; i < familiarity->length; i++) {
        const float offset = (float)profile.shares.bytes[i] - familiarity->mean[i];
        squares += offset * offset;
        for (size_t k = 0; k < FAMILIAR_DIRECTIONS; k++)
            along[k] += offset * familiarity->directions[i][k];
    }
    for (size_t k = 0; k < FAMILIAR_DIRECTIONS; k++)
        squares -= along[k] * along[k];
    return log(fmax(squares - fmin(profile.noise, MOST_NOISE_SHARE * squares), 1));
}

static double deviations_of(double value, MeanStd norm)
{
    return (value - norm.mean) / norm.deviation;
}

double familiarity_margin(const Familiarity *familiarity, Profile profile)
{
    if (familiarity->length == 0 || profile.shares.size != familiarity->length)
        return 0;
    const double distance =
        deviations_of(familiarity_distance(familiarity, profile), familiarity->distance);
    const double deviations =
        DISTANCE_WEIGHT * distance + deviations_of(profile.steadiness, familiarity->steadiness);
    return fmin(MARGIN_PER_DEVIATION * fmax(deviations - FREE_DEVIATIONS, 0), STEP) +
           MARGIN_PER_DISTANCE * fmax(distance - GREAT_DISTANCE, 0);
}

void familiarity_write(const Familiarity *familiarity, Writer *writer)
{
    write_u32(writer, familiarity->length);
    if (familiarity->length == 0)
        return;
    write_floats(writer, familiarity->mean, familiarity->length);
    for (size_t i = 0; i < familiarity->length; i++)
        write_floats(writer, familiarity->directions[i], FAMILIAR_DIRECTIONS);
    write_floats(writer,
                 (const float[]){familiarity->distance.mean, familiarity->distance.deviation,
                                 familiarity->steadiness.mean, familiarity->steadiness.deviation},
                 4);
}

static void read_mean_std(MeanStd *norm, Reader *reader)
{
    read_floats(reader, &norm->mean, 1, -100, 100);
    read_floats(reader, &norm->deviation, 1, 0.01F, 100);
}

void familiarity_read(Familiarity *familiarity, Reader *reader)
{
    familiarity->length = read_u32(reader, 0, PROFILE_MAX_BYTES);
    if (familiarity->length == 0)
        return;
    read_floats(reader, familiarity->mean, familiarity->length, 0, 2 * UINT8_MAX);
    for (size_t i = 0; i < familiarity->length; i++)
        read_floats(reader, familiarity->directions[i], FAMILIAR_DIRECTIONS, -2, 2);
    read_mean_std(&familiarity->distance, reader);
    read_mean_std(&familiarity->steadiness, reader);
}
