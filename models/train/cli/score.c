#include <stdio.h>

#include "common/base/memory.h"
#include "common/base/percent.h"
#include "models/engine/model_parts.h"
#include "models/evidence/gmm/gmm.h"
#include "models/train/cli/commands.h"
#include "models/train/cli/inputs.h"
#include "models/train/trials/experiment.h"

typedef struct {
    const char *model;
    const char *search_width;
    double false_accept_rate;
    double max_speech_seconds;
    size_t threads;
} Settings;

static const Option OPTIONS[] = {
    {"model", "MODEL", "Score with this model (default: the shipped one)", OPTION_TEXT,
     .offset = offsetof(Settings, model)},
    {"search-width", "N|all", "Gaussians to search for each frame (default: the model's)",
     OPTION_TEXT, .offset = offsetof(Settings, search_width)},
    {"false-accept-rate", "RATE", "Decide at this rate, as in 0.1% or 0.001", OPTION_RATE,
     .offset = offsetof(Settings, false_accept_rate)},
    {"speech-seconds", "SECONDS", "End each call once it has this much speech", OPTION_NUMBER,
     offsetof(Settings, max_speech_seconds), .least = 2, .most = 3600},
    THREADS_OPTION(Settings),
    {0},
};

static bool read_width(const char *text, size_t *width, Error *error)
{
    static const Option option = {
        .type = OPTION_COUNT, .least = 1, .most = GMM_MAX_GAUSSIANS, .zero_word = "all"};
    if (!text)
        return true;
    if (!option_set(&option, text, width, error))
        return error_wrap(error, "--search-width");
    *width = *width ? *width : SEARCH_WIDTH_ALL;
    return true;
}

static bool check_rate(const Model *model, double rate, Error *error)
{
    if (model_laxest_rate(model) > 0 &&
        (rate < model_strictest_rate(model) || rate > model_laxest_rate(model)))
        return error_set(error, "--false-accept-rate: the model is calibrated for %g%% to %g%%",
                         percent_at_least(model_strictest_rate(model)),
                         percent_at_most(model_laxest_rate(model)));
    return true;
}

static void note_width(const Recipe *recipe, size_t width)
{
    const size_t all = recipe->ubm.gaussians;
    if (width && MIN(width, all) != MIN(recipe->search.width, all))
        fprintf(stderr,
                "Note: the model is calibrated at its own search width, %zu. At this one the "
                "decision and llr columns do not hold; compare the scores with eval.\n",
                recipe->search.width);
}

static void print_trial(const Experiment *experiment, size_t number)
{
    static const char *const genders[] = {[SEX_UNKNOWN] = "", [SEX_FEMALE] = "f", [SEX_MALE] = "m"};
    const Trial *trial = &experiment->list->trials[number];
    const Speaker *speaker = &experiment->corpus->speakers[trial->speaker];
    const Outcome *outcome = &experiment->outcomes[number];
    const Verdict *end = &outcome->end;
    printf("%s\t%s\t%s\t", speaker->id, experiment->list->tests[trial->test].name,
           label_name(trial->label));
    if (end->scored)
        printf("%.6f", end->score);
    printf("\t%s\t%s\t%.2f\t", decision_name(outcome->decision), genders[speaker->sex],
           end->speech_seconds);
    if (end->scored)
        printf("%.3f\t%.6f\n", end->log_likelihood_ratio, end->raw_score);
    else
        puts("\t");
}

static bool run(Invocation *invocation, Error *error)
{
    const Settings *settings = invocation->settings;
    TrialSettings scoring = {.false_accept_rate = settings->false_accept_rate,
                             .threads = input_threads(settings->threads),
                             .max_speech_seconds = settings->max_speech_seconds};
    Experiment experiment = {0};
    Model *model = NULL;
    const bool scored =
        read_width(settings->search_width, &scoring.search_width, error) &&
        (scoring.model = model = input_model(settings->model, error)) &&
        check_rate(model, scoring.false_accept_rate, error) &&
        experiment_read(&experiment, invocation->arguments[0], invocation->arguments[1], error) &&
        experiment_run(&experiment, &scoring, error);
    if (scored) {
        note_width(&model->recipe, scoring.search_width);
        puts("id\tpath\tlabel\tscore\tdecision\tgender\tspeech_seconds\tllr\traw_score");
        for (size_t trial = 0; trial < experiment.list->trial_count; trial++)
            print_trial(&experiment, trial);
    }
    experiment_destroy(&experiment);
    model_free(model);
    return scored;
}

const Command score_command = {
    .name = "score",
    .arguments = "ENROLL TRIALS",
    .summary = "Score a list of trials as the daemon would",
    .details =
        "ENROLL has the columns id and path, and optionally gender and channel. TRIALS has id "
        "and path, and optionally label (target or nontarget) and channel. The score covers all "
        "of a file's speech; the decision is the one that a live call would get.",
    .least_arguments = 2,
    .most_arguments = 2,
    .options = OPTIONS,
    .defaults = &(const Settings){.false_accept_rate = DEFAULT_FALSE_ACCEPT_RATE},
    .settings_size = sizeof(Settings),
    .run = run,
};
