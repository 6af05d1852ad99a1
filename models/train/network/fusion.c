#include "models/train/network/fusion.h"

#include <math.h>

#include "common/base/memory.h"
#include "common/base/sort.h"

enum {
    CALLERS_PER_REPEAT = 10 /* at the least */
};

/* The GMM is far more misled than the network by a sound that two calls share, which the trials do
 * not show. */
static const double MOST_GMM_WEIGHT = 0.15;

/* A network tells languages and microphones apart as well as voices. Recordings from many sources
 * therefore make easier impostors than one bank's callers do, so the thresholds must hold for the
 * most alike quarter of the pairs. */
static const double EASY_IMPOSTOR_SHARE = 0.75;

static double fused(const float scores[SYSTEMS], double weight)
{
    return scores[BY_NETWORK] + weight * (scores[BY_GMM] - scores[BY_NETWORK]);
}

/* -INFINITY without one. */
static float final_score(const PairedTrial *trial, double weight)
{
    return trial->look_count ? (float)fused(trial->looks[trial->look_count - 1].scores, weight)
                             : -INFINITY;
}

static float median_target_score(const HeldOut *held_out)
{
    float scores[HELD_OUT_CALLERS_MAX];
    size_t count = 0;
    for (size_t caller = 0; caller < held_out->callers; caller++) {
        scores[count] = final_score(held_out_trial(held_out, OVER_LINES, caller, caller), 0);
        count += isfinite(scores[count]) != 0;
    }
    sort_descending(scores, count);
    return count ? scores[count / 2] : INFINITY;
}

/* A pair is one person if it scores as most target trials do. Dropping a true impostor would lower
 * the thresholds, while keeping a repeat only raises them, so few pairs may go. */
size_t fusion_drop_repeats(HeldOut *held_out)
{
    const float least = median_target_score(held_out);
    size_t pairs = 0;
    for (; pairs < held_out->callers / CALLERS_PER_REPEAT; pairs++) {
        float best = least;
        size_t one = 0, other = 0;
        for (size_t caller = 0; caller < held_out->callers; caller++) {
            for (size_t claimed = 0; claimed < caller; claimed++) {
                const float score =
                    final_score(held_out_trial(held_out, AS_RECORDED, caller, claimed), 0);
                if (score > best) {
                    best = score;
                    one = caller;
                    other = claimed;
                }
            }
        }
        if (one == other)
            break;
        for (size_t condition = 0; condition < CONDITIONS; condition++)
            held_out_trial(held_out, condition, one, other)->look_count =
                held_out_trial(held_out, condition, other, one)->look_count = 0;
    }
    return pairs;
}

/* Of the two systems' final scores in one kind of trial. */
typedef struct {
    double mean[SYSTEMS];
    double covariance[SYSTEMS][SYSTEMS];
} Spread;

static Spread spread_of(const HeldOut *held_out, bool targets)
{
    Spread spread = {0};
    double count = 0;
    for (size_t i = 0; i < held_out->callers * held_out->callers; i++) {
        const PairedTrial *trial = &held_out->trials[OVER_LINES][i];
        if (trial->look_count == 0 || (i % (held_out->callers + 1) == 0) != targets)
            continue;
        const float *scores = trial->looks[trial->look_count - 1].scores;
        count++;
        for (size_t a = 0; a < SYSTEMS; a++) {
            spread.mean[a] += (scores[a] - spread.mean[a]) / count;
            for (size_t b = 0; b < SYSTEMS; b++)
                spread.covariance[a][b] +=
                    (scores[a] * scores[b] - spread.covariance[a][b]) / count;
        }
    }
    for (size_t a = 0; a < SYSTEMS; a++)
        for (size_t b = 0; b < SYSTEMS; b++)
            spread.covariance[a][b] -= spread.mean[a] * spread.mean[b];
    return spread;
}

/* Fisher's linear discriminant. */
double fusion_gmm_weight(const HeldOut *held_out)
{
    const Spread targets = spread_of(held_out, true);
    const Spread impostors = spread_of(held_out, false);
    double weights[SYSTEMS];
    for (size_t own = 0; own < SYSTEMS; own++) {
        const size_t other = 1 - own;
        weights[own] = (targets.covariance[other][other] + impostors.covariance[other][other]) *
                           (targets.mean[own] - impostors.mean[own]) -
                       (targets.covariance[own][other] + impostors.covariance[own][other]) *
                           (targets.mean[other] - impostors.mean[other]);
        weights[own] = fmax(weights[own], 0);
    }
    return fmin(weights[BY_GMM] / (weights[BY_GMM] + weights[BY_NETWORK]), MOST_GMM_WEIGHT);
}

bool fusion_measure(const HeldOut *held_out, double weight, Metrics *metrics, Error *error)
{
    const size_t callers = held_out->callers;
    ScoredTrial *scored = memory_new(callers * callers, sizeof *scored, error);
    if (!scored)
        return false;
    size_t count = 0;
    for (size_t i = 0; i < callers * callers; i++) {
        const PairedTrial *trial = &held_out->trials[OVER_LINES][i];
        scored[count] = (ScoredTrial){final_score(trial, weight), i % (callers + 1) == 0, 0};
        count += trial->look_count > 0;
    }
    metrics_sort(scored, count);
    *metrics = metrics_measure(scored, count, NULL);
    free(scored);
    return true;
}

static bool observe_claims(const HeldOut *held_out, size_t condition, size_t claimed, Sex sex,
                           double weight, Observations *observations, Error *error)
{
    bool done =
        observations_add_enrollment(observations, condition, sex,
                                    &held_out->enrollments[condition][BY_NETWORK][claimed], error);
    for (size_t caller = 0; done && caller < held_out->callers; caller++) {
        const PairedTrial *trial = held_out_trial(held_out, condition, caller, claimed);
        Outcome outcome = {.look_count = trial->look_count};
        for (size_t look = 0; look < trial->look_count; look++) {
            outcome.looks[look].score = (float)fused(trial->looks[look].scores, weight);
            outcome.looks[look].speech_seconds = trial->looks[look].speech_seconds;
        }
        done = observations_add_trial(observations, condition, sex,
                                      caller == claimed ? LABEL_TARGET : LABEL_NONTARGET, &outcome,
                                      error);
    }
    return done;
}

bool fusion_observe(const Fitting *fitting, const HeldOut *held_out, double weight,
                    Observations *observations, Error *error)
{
    observations->easy_share = EASY_IMPOSTOR_SHARE;
    for (size_t condition = 0; condition < CONDITIONS; condition++)
        for (size_t claimed = 0; claimed < held_out->callers; claimed++)
            if (!observe_claims(held_out, condition, claimed,
                                fitting->held_out.speakers[claimed]->sex, weight, observations,
                                error))
                return false;
    return true;
}
