#include <math.h>

#include "common/base/file.h"
#include "common/base/memory.h"
#include "models/engine/shipped.h"
#include "models/train/cli/commands.h"
#include "models/train/cli/inputs.h"
#include "models/train/cli/summary.h"
#include "models/train/trials/calibrate.h"
#include "models/train/trials/experiment.h"

/* With fewer, not even one true caller in the 2% that may be rejected would be expected. */
enum {
    LEAST_TARGET_TRIALS = 50
};

typedef struct {
    const char *output;
    const char *model;
    double false_accept_rate;
    size_t threads;
} Settings;

static const Option OPTIONS[] = {
    {"output", "MODEL", "Write the recalibrated model here", OPTION_TEXT,
     offsetof(Settings, output), .letter = 'o', .required = true},
    {"model", "MODEL", "Calibrate this model (default: the shipped one)", OPTION_TEXT,
     .offset = offsetof(Settings, model)},
    {"false-accept-rate", "RATE", "The strictest rate that you will set, as in 0.1% or 0.001",
     OPTION_RATE, offsetof(Settings, false_accept_rate), .least = 1e-7,
     .most = DEFAULT_FALSE_ACCEPT_RATE},
    THREADS_OPTION(Settings),
    {0},
};

static bool check_counts(size_t impostors, size_t targets, double rate, Error *error)
{
    const double needed = ceil(ERRORS_TO_SHOW_RATE / rate - 1e-6);
    if ((double)impostors < needed)
        return error_set(
            error,
            "%zu impostor trials are too few to show a false-accept rate of %g%%, which takes %.0f",
            impostors, 100 * rate, needed);
    if (targets < LEAST_TARGET_TRIALS)
        return error_set(error, "%zu target trials are too few; calibration takes %d", targets,
                         LEAST_TARGET_TRIALS);
    return true;
}

static bool read_lists(const Invocation *invocation, Experiment *experiments, Error *error)
{
    size_t by_label[LABEL_TARGET + 1] = {0};
    if (invocation->argument_count % 2 != 0)
        return error_set(error, "lists come in pairs, ENROLL then TRIALS");
    for (size_t c = 0; c < invocation->argument_count / 2; c++) {
        char **pair = invocation->arguments + 2 * c;
        if (!experiment_read(&experiments[c], pair[0], pair[1], error))
            return false;
        for (size_t t = 0; t < experiments[c].list->trial_count; t++)
            by_label[experiments[c].list->trials[t].label]++;
    }
    const Settings *settings = invocation->settings;
    return check_counts(by_label[LABEL_NONTARGET], by_label[LABEL_TARGET],
                        settings->false_accept_rate, error);
}

static bool add_evidence(const Experiment *experiment, size_t condition, Observations *observations,
                         Error *error)
{
    const Speaker *speakers = experiment->corpus->speakers;
    for (size_t s = 0; s < experiment->corpus->speaker_count; s++)
        if (!observations_add_enrollment(observations, condition, speakers[s].sex,
                                         &experiment->enrollments[s], error))
            return false;
    for (size_t t = 0; t < experiment->list->trial_count; t++) {
        const Trial *trial = &experiment->list->trials[t];
        if (!observations_add_trial(observations, condition, speakers[trial->speaker].sex,
                                    trial->label, &experiment->outcomes[t], error))
            return false;
    }
    return true;
}

static bool gather(const Invocation *invocation, const Model *model, Observations *observations,
                   Error *error)
{
    const Settings *settings = invocation->settings;
    const TrialSettings scoring = {.model = model,
                                   .false_accept_rate = settings->false_accept_rate,
                                   .threads = input_threads(settings->threads)};
    Experiment experiments[CONDITIONS_MAX] = {0};
    bool done = read_lists(invocation, experiments, error);
    for (size_t c = 0; c < invocation->argument_count / 2; c++) {
        done = done && experiment_run(&experiments[c], &scoring, error) &&
               add_evidence(&experiments[c], c, observations, error);
        experiment_destroy(&experiments[c]);
    }
    return done && (check_counts(observations->impostor_trials, observations->target_trials,
                                 settings->false_accept_rate, error) ||
                    error_wrap(error, "among the trials with enough speech"));
}

static bool run(Invocation *invocation, Error *error)
{
    const Settings *settings = invocation->settings;
    char shipped[PATH_MAX];
    const char *path = settings->model ? settings->model : shipped_model_path(shipped);
    size_t size = 0;
    uint8_t *bytes = file_read(path, MODEL_MAX_BYTES, &size, error);
    Model *model = bytes ? model_parse(bytes, size, path, error) : NULL;
    ModelFile file;
    Observations observations = {0};
    Writer calibrated = {0};
    const bool done = model && model_file_split((Span){bytes, size}, &file, error) &&
                      input_check_output(settings->output, error) &&
                      gather(invocation, model, &observations, error) &&
                      calibrate_model(file, &observations, &calibrated, error) &&
                      summary_save_model(writer_span(&calibrated), settings->output, error);
    free(calibrated.bytes);
    observations_destroy(&observations);
    model_free(model);
    free(bytes);
    return done;
}

const Command calibrate_command = {
    .name = "calibrate",
    .arguments = "ENROLL TRIALS [ENROLL TRIALS]...",
    .summary = "Calibrate a model on labelled calls; its voiceprints stay valid",
    .details = "The lists are those of score, with labels. Give a pair for each kind of line: the "
               "false-accept rate is made to hold for each sex on each. Impostors should be of the "
               "claimed speaker's sex, and some calls should be long.",
    .least_arguments = 2,
    .most_arguments = 2 * CONDITIONS_MAX,
    .options = OPTIONS,
    .defaults = &(const Settings){.false_accept_rate = DEFAULT_FALSE_ACCEPT_RATE},
    .settings_size = sizeof(Settings),
    .run = run,
};
