#include "models/train/cli/summary.h"

#include <stdio.h>
#include <stdlib.h>

#include "common/base/file.h"
#include "common/base/percent.h"
#include "common/console/json.h"
#include "models/decision/policy.h"
#include "models/engine/model_parts.h"
#include "models/evidence/network/scorer.h"

/* The threshold that is shown is that at the end of a call with this much speech and no looks. */
static const Stage SHOWN_STAGE = {.speech_seconds = 10, .ended = true};

static double shown_threshold(const Model *model)
{
    return policy_accept_score(&model->calibration, SHOWN_STAGE, DEFAULT_FALSE_ACCEPT_RATE);
}

static json_t *network_json(const Model *model)
{
    if (!model_has_network(model))
        return json_null();
    const NetworkSummary network = network_scorer_summary(model->scorer_parameters);
    return json_pack("{sI sI sf}", "dimensions", (json_int_t)network.dimensions, "cohort",
                     (json_int_t)network.cohort, "gmm_weight", network.inner_weight);
}

static void print_network(const Model *model)
{
    if (!model_has_network(model))
        return;
    const NetworkSummary network = network_scorer_summary(model->scorer_parameters);
    printf("Network      %zu dimensions, a cohort of %zu, and a weight of %.2f on the GMM\n",
           network.dimensions, network.cohort, network.inner_weight);
}

static bool print_json(const Model *model, const char *features, Error *error)
{
    const Calibration *calibration = &model->calibration;
    json_t *calibrated =
        calibration->impostor_trials == 0
            ? json_null()
            : json_pack("{sI sI sf sf sf}", "impostor_trials",
                        (json_int_t)calibration->impostor_trials, "target_trials",
                        (json_int_t)calibration->target_trials, "strictest_rate",
                        model_strictest_rate(model), "laxest_rate", model_laxest_rate(model),
                        "threshold", shown_threshold(model));
    json_t *object = json_pack("{ss ss sI sI sI sI ss sI sI sI so so}", "hash", model->hash,
                               "recipe", model->recipe.name, "ubms", (json_int_t)model->ubm_count,
                               "gaussians", (json_int_t)model->recipe.ubm.gaussians, "dimensions",
                               (json_int_t)model->plan->dimensions, "ubm_dimensions",
                               (json_int_t)recipe_ubm_dimensions(&model->recipe), "features",
                               features, "hop_ms", (json_int_t)model->recipe.front_end.hop_ms,
                               "sort_keys", (json_int_t)model->ubms[0]->keys.count, "search_width",
                               (json_int_t)model->recipe.search.width, "network",
                               network_json(model), "calibration", calibrated);
    return json_print_line(object, error);
}

static void print_calibration(const Model *model)
{
    const Calibration *calibration = &model->calibration;
    if (calibration->impostor_trials == 0) {
        puts("Calibration  none, so the daemon will refuse it");
        return;
    }
    printf("Calibration  %zu impostor and %zu target trials, for false-accept rates of %.2g%% to "
           "%.2g%%\n",
           calibration->impostor_trials, calibration->target_trials,
           percent_at_least(model_strictest_rate(model)),
           percent_at_most(model_laxest_rate(model)));
    printf("Threshold    %.2f for %.2g%% false accepts on %.0f s of speech\n",
           shown_threshold(model), 100 * DEFAULT_FALSE_ACCEPT_RATE, SHOWN_STAGE.speech_seconds);
    if ((double)calibration->impostor_trials * DEFAULT_FALSE_ACCEPT_RATE < ERRORS_TO_SHOW_RATE)
        puts("             Too few trials to show that rate, so it is extrapolated with a wide "
             "margin.\n"
             "             Run timbre-model calibrate on more.");
}

bool summary_print(const Model *model, bool as_json, Error *error)
{
    static const char *const SPLITS[] = {[UBMS_SHARED] = "for both sexes",
                                         [UBMS_BY_SEX] = "one for each sex",
                                         [UBMS_BY_TREATMENT] = "one for each treatment"};
    char features[FEATURE_TEXT_BYTES];
    feature_list_format(&model->recipe.front_end.features, features);
    if (as_json)
        return print_json(model, features, error);
    printf("Hash         %s\nRecipe       %s\n", model->hash, model->recipe.name);
    printf("Features     %zu every %zu ms: %s\n", model->plan->dimensions,
           model->recipe.front_end.hop_ms, features);
    printf("UBM          %zu Gaussians on %zu features, %s\n", model->recipe.ubm.gaussians,
           recipe_ubm_dimensions(&model->recipe),
           SPLITS[model->ubm_count == 1 ? UBMS_SHARED : model->recipe.ubm.split]);
    printf("Search       top %zu in a width of %zu, by %zu sort key%s\n", model->recipe.search.top,
           model->recipe.search.width, model->ubms[0]->keys.count,
           model->ubms[0]->keys.count == 1 ? "" : "s");
    print_network(model);
    print_calibration(model);
    return true;
}

bool summary_save_model(Span bytes, const char *path, Error *error)
{
    Model *model = model_parse(bytes.bytes, bytes.size, "the new model", error);
    const bool saved = model && file_replace(path, bytes.bytes, bytes.size, 0644, error) &&
                       summary_print(model, false, error);
    model_free(model);
    return saved;
}
