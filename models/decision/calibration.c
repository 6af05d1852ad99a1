#include "models/decision/calibration.h"

#include <math.h>

#include "common/base/memory.h"
#include "models/decision/verdict.h"

/* The calibration has its own version, since it is outside the model's hash. */
enum {
    FORMAT_VERSION = 1
};
static const double FIRST_DEVIATE = 1.5;
static const double DEVIATE_STEP = 0.25;

/* Newton's method on the log of the tail, which is concave, so it converges from any start. */
double normal_deviate(double rate)
{
    if (rate > 0.5)
        return -normal_deviate(1 - rate);
    double deviate = sqrt(-2 * log(2 * rate));
    for (int i = 0; i < 4; i++) {
        const double tail = erfc(deviate / M_SQRT2) / 2;
        deviate += log(tail / rate) * tail * sqrt(2 * M_PI) * exp(deviate * deviate / 2);
    }
    return deviate;
}

double tail_inverse_duration(double speech_seconds)
{
    return VERIFY_SPEECH_SECONDS / MAX(speech_seconds, least_speech(true).verify_seconds);
}

double tail_row_inverse_duration(size_t row)
{
    return (double)row / (TAIL_DURATIONS - 1);
}

double tail_column_deviate(size_t column)
{
    return FIRST_DEVIATE + DEVIATE_STEP * (double)column;
}

/* Splits a position into the first of two neighbours and the way on from it, which runs below 0 or
 * past 1 beyond the ends. */
static size_t locate(double *position, size_t count)
{
    const size_t first = (size_t)MIN(MAX(*position, 0), (double)count - 2);
    *position -= (double)first;
    return first;
}

static double tail_score(const Tail *tail, double speech_seconds, double rate)
{
    double down = tail_inverse_duration(speech_seconds) * (TAIL_DURATIONS - 1);
    double along = (normal_deviate(MAX(rate, 1e-15)) - FIRST_DEVIATE) / DEVIATE_STEP;
    const size_t row = locate(&down, TAIL_DURATIONS);
    const size_t column = locate(&along, TAIL_RATES);
    double score = 0;
    for (size_t i = 0; i < 2; i++) {
        const float *scores = &tail->scores[row + i][column];
        score += (i ? down : 1 - down) * ((1 - along) * scores[0] + along * scores[1]);
    }
    return score;
}

double calibration_impostor_score(const Calibration *calibration, double speech_seconds,
                                  double rate)
{
    return calibration->impostor_trials
               ? tail_score(&calibration->impostors, MAX(speech_seconds, VERIFY_SPEECH_SECONDS),
                            rate)
               : INFINITY;
}

double calibration_impostor_deviation(const Calibration *calibration)
{
    const double seconds = 2 * VERIFY_SPEECH_SECONDS;
    const double rise = tail_score(&calibration->impostors, seconds, DEFAULT_FALSE_ACCEPT_RATE) -
                        tail_score(&calibration->impostors, seconds, LAXEST_FALSE_ACCEPT_RATE);
    const double run =
        normal_deviate(DEFAULT_FALSE_ACCEPT_RATE) - normal_deviate(LAXEST_FALSE_ACCEPT_RATE);
    return rise > 0 ? rise / run : 1;
}

double calibration_target_score(const Calibration *calibration, double speech_seconds, double rate)
{
    return calibration->impostor_trials
               ? -tail_score(&calibration->negated_targets, speech_seconds, rate)
               : -INFINITY;
}

void calibration_llr_terms(double score, double speech_seconds, double terms[LLR_TERMS])
{
    const double inverse_duration = tail_inverse_duration(speech_seconds);
    terms[0] = 1;
    terms[1] = score;
    terms[2] = inverse_duration;
    terms[3] = score * inverse_duration;
}

double calibration_llr(const Calibration *calibration, double score, double speech_seconds)
{
    double terms[LLR_TERMS];
    calibration_llr_terms(score, speech_seconds, terms);
    double llr = 0;
    for (size_t i = 0; i < LLR_TERMS; i++)
        llr += calibration->llr_weights[i] * terms[i];
    return llr;
}

double calibration_strictest_rate(const Calibration *calibration)
{
    return MIN((double)ERRORS_TO_SHOW_RATE / (double)calibration->impostor_trials,
               DEFAULT_FALSE_ACCEPT_RATE);
}

void calibration_write(const Calibration *calibration, Writer *writer)
{
    write_u32(writer, FORMAT_VERSION);
    write_u32(writer, calibration->impostor_trials);
    write_u32(writer, calibration->target_trials);
    for (size_t row = 0; row < TAIL_DURATIONS; row++) {
        write_floats(writer, calibration->impostors.scores[row], TAIL_RATES);
        write_floats(writer, calibration->negated_targets.scores[row], TAIL_RATES);
    }
    write_floats(writer, calibration->llr_weights, LLR_TERMS);
    write_floats(writer, &(float){0}, 1); /* the format has a value here that is not used */
    familiarity_write(&calibration->familiarity, writer);
}

void calibration_read(Calibration *calibration, Reader *reader)
{
    const float limit = 1e12F;
    read_version(reader, FORMAT_VERSION);
    calibration->impostor_trials = read_u32(reader, 1, UINT32_MAX);
    calibration->target_trials = read_u32(reader, 1, UINT32_MAX);
    for (size_t row = 0; row < TAIL_DURATIONS; row++) {
        read_floats(reader, calibration->impostors.scores[row], TAIL_RATES, -limit, limit);
        read_floats(reader, calibration->negated_targets.scores[row], TAIL_RATES, -limit, limit);
    }
    read_floats(reader, calibration->llr_weights, LLR_TERMS, -limit, limit);
    read_floats(reader, &(float){0}, 1, -limit, limit);
    familiarity_read(&calibration->familiarity, reader);
}
