/* The ends of a range of rates, as percentages of two digits for people. They are rounded into the
 * range, so that what is shown can be asked for. */
#pragma once

#include <math.h>

static inline double percent_round(double rate, double (*rounding)(double), double slack)
{
    const double unit = pow(10, floor(log10(rate)) - 1);
    return rate > 0 ? 100 * unit * rounding(rate / unit + slack) : 0;
}

static inline double percent_at_least(double rate)
{
    return percent_round(rate, ceil, -1e-9);
}

static inline double percent_at_most(double rate)
{
    return percent_round(rate, floor, 1e-9);
}
