#include "models/decision/budget.h"

#include <assert.h>
#include <math.h>

/* Of what is left, unless the call has ended, so that a late claim leaves enough for the next. */
static const double LARGEST_FRACTION = 0.6;

/* The share that a verification has yet to spend after that much speech. */
static double unspent_after(double speech_seconds, bool by_network)
{
    size_t looks = 0;
    while (policy_look_seconds(looks) <= speech_seconds)
        looks++;
    return policy_share((Stage){.earlier_looks = looks, .ended = true, .by_network = by_network});
}

/* What is left at the level of `rate`. */
static double left_at(const Budget *budget, double rate)
{
    double left = rate;
    for (size_t i = 0; i < budget->count; i++)
        left -= budget->levels[i].rate <= rate ? budget->levels[i].spent : 0;
    return left;
}

/* A test takes over the shares of the scheduled looks since the last, and at least the first's. */
static double fraction_of(double earlier_seconds, Stage stage)
{
    const double passed = 1 - unspent_after(stage.speech_seconds, stage.by_network) /
                                  unspent_after(earlier_seconds, stage.by_network);
    const double first = policy_share((Stage){.by_network = stage.by_network});
    return stage.ended ? 1 : fmin(fmax(passed, first), LARGEST_FRACTION);
}

double budget_spend(Budget *budget, double rate, double earlier_seconds, Stage stage, size_t place,
                    size_t count)
{
    size_t level = 0;
    while (level < budget->count && budget->levels[level].rate != rate)
        level++;
    assert(level < BUDGET_MAX_RATES);
    budget->levels[level].rate = rate;
    budget->count += level == budget->count;
    double left = rate;
    for (size_t i = 0; i < budget->count; i++)
        if (budget->levels[i].rate >= rate)
            left = fmin(left, left_at(budget, budget->levels[i].rate));
    const double fraction = fraction_of(earlier_seconds, stage) / (double)count;
    const double spent = left * fraction / (1 - fraction * (double)place);
    budget->levels[level].spent += spent;
    return fmax(spent / rate, 1e-12); /* a share of 0 would mean the schedule's */
}
