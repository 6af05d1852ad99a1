#include "models/train/trials/calibrate.h"

#include <lapacke.h>
#include <math.h>

#include "common/base/memory.h"
#include "models/train/trials/familiarity_fit.h"
#include "models/train/trials/tail_fit.h"

enum {
    NEWTON_STEPS = 15
};

typedef struct {
    double gradient[LLR_TERMS];
    double curvature[LLR_TERMS][LLR_TERMS];
} Loss;

static size_t count_kind(const Observations *observations, ObservedKind kind)
{
    size_t count = 0;
    for (size_t i = 0; i < observations->count; i++)
        count += observations->items[i].kind == kind;
    return count;
}

static void add_loss(const Calibration *calibration, const Observation *seen, double weight,
                     Loss *loss)
{
    double terms[LLR_TERMS];
    calibration_llr_terms(seen->score, seen->speech_seconds, terms);
    const double p =
        1 / (1 + exp(-calibration_llr(calibration, seen->score, seen->speech_seconds)));
    for (size_t i = 0; i < LLR_TERMS; i++) {
        loss->gradient[i] += weight * (p - (seen->kind == OBSERVED_TARGET)) * terms[i];
        for (size_t j = 0; j < LLR_TERMS; j++)
            loss->curvature[i][j] += weight * p * (1 - p) * terms[i] * terms[j];
    }
}

/* Logistic regression with targets and impostors weighted equally, which makes its log odds a log
 * likelihood ratio. A prior worth one target trial keeps it finite when the two never overlap. */
static bool fit_llr(const Observations *observations, Calibration *calibration, Error *error)
{
    const double weights[] = {
        [OBSERVED_IMPOSTOR] = 1 / (double)count_kind(observations, OBSERVED_IMPOSTOR),
        [OBSERVED_TARGET] = 1 / (double)count_kind(observations, OBSERVED_TARGET)};
    const double ridge = 1 / (double)observations->target_trials;
    for (int step = 0; step < NEWTON_STEPS; step++) {
        Loss loss = {0};
        for (size_t i = 0; i < LLR_TERMS; i++) {
            loss.gradient[i] = ridge * calibration->llr_weights[i];
            loss.curvature[i][i] = ridge;
        }
        for (const Observation *seen = observations->items;
             seen < observations->items + observations->count; seen++)
            add_loss(calibration, seen, weights[seen->kind], &loss);
        if (LAPACKE_dposv(LAPACK_ROW_MAJOR, 'U', LLR_TERMS, 1, (double *)loss.curvature, LLR_TERMS,
                          loss.gradient, 1) != 0)
            return error_set(error, "the scores cannot be calibrated");
        for (size_t i = 0; i < LLR_TERMS; i++)
            calibration->llr_weights[i] -= (float)loss.gradient[i];
    }
    return true;
}

static bool fit(const Observations *observations, Calibration *calibration, Error *error)
{
    *calibration = (Calibration){.impostor_trials = observations->impostor_trials,
                                 .target_trials = observations->target_trials};
    if (observations->impostor_trials == 0 || observations->target_trials == 0)
        return error_set(error, "no %s trial has the %.0f s of speech that a score needs",
                         observations->impostor_trials ? "target" : "impostor",
                         VERIFY_SPEECH_SECONDS);
    return tail_fit(observations, OBSERVED_IMPOSTOR, &calibration->impostors, error) &&
           tail_fit(observations, OBSERVED_TARGET, &calibration->negated_targets, error) &&
           fit_llr(observations, calibration, error) &&
           familiarity_fit(observations, &calibration->familiarity, error);
}

bool calibrate_model(ModelFile file, const Observations *observations, Writer *model, Error *error)
{
    Calibration calibration;
    if (!fit(observations, &calibration, error))
        return error_wrap(error, "cannot calibrate");
    Writer section = {0};
    calibration_write(&calibration, &section);
    file.sections[SECTION_CALIBRATION] = writer_span(&section);
    const bool written = writer_check(&section, error) && model_file_join(&file, model, error);
    free(section.bytes);
    return written;
}
