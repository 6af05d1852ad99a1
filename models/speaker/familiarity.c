#include "models/speaker/familiarity.h"

#include <math.h>

#include "models/base/memory.h"

/* The margin is a point of score for each deviation past the first, up to three. */
static const double FREE_DEVIATIONS = 1;
static const double MOST_MARGIN = 3;

double familiarity_distance(const Familiarity *familiarity, const uint8_t *profile)
{
    float along[FAMILIAR_DIRECTIONS] = {0};
    double squares = 0;
    for (size_t i = 0; i < familiarity->length; i++) {
        const float offset = (float)profile[i] - familiarity->mean[i];
        squares += offset * offset;
        for (size_t k = 0; k < FAMILIAR_DIRECTIONS; k++)
            along[k] += offset * familiarity->directions[i][k];
    }
    for (size_t k = 0; k < FAMILIAR_DIRECTIONS; k++)
        squares -= along[k] * along[k];
    return log(MAX(squares, 1));
}

double familiarity_margin(const Familiarity *familiarity, Span profile)
{
    if (familiarity->length == 0 || profile.size != familiarity->length)
        return 0;
    const double deviations =
        (familiarity_distance(familiarity, profile.bytes) - familiarity->usual_distance) /
        familiarity->deviation;
    return MIN(MAX(deviations - FREE_DEVIATIONS, 0), MOST_MARGIN);
}

void familiarity_write(const Familiarity *familiarity, Writer *writer)
{
    if (familiarity->length == 0)
        return;
    write_u32(writer, familiarity->length);
    write_floats(writer, familiarity->mean, familiarity->length);
    for (size_t i = 0; i < familiarity->length; i++)
        write_floats(writer, familiarity->directions[i], FAMILIAR_DIRECTIONS);
    write_floats(writer, &familiarity->usual_distance, 1);
    write_floats(writer, &familiarity->deviation, 1);
}

void familiarity_read(Familiarity *familiarity, Reader *reader)
{
    familiarity->length = 0;
    if (reader->rest.size == 0)
        return;
    familiarity->length = read_u32(reader, 1, PROFILE_MAX_BYTES);
    read_floats(reader, familiarity->mean, familiarity->length, 0, 2 * UINT8_MAX);
    for (size_t i = 0; i < familiarity->length; i++)
        read_floats(reader, familiarity->directions[i], FAMILIAR_DIRECTIONS, -2, 2);
    read_floats(reader, &familiarity->usual_distance, 1, 0, 100);
    read_floats(reader, &familiarity->deviation, 1, 0.01F, 100);
}
