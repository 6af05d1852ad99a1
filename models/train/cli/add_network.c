
#include "common/base/file.h"
#include "common/base/memory.h"
#include "models/engine/shipped.h"
#include "models/train/cli/commands.h"
#include "models/train/cli/inputs.h"
#include "models/train/cli/summary.h"
#include "models/train/network/add.h"

typedef struct {
    const char *output;
    const char *model;
    const char *noise;
    size_t threads;
} Settings;

static const Option OPTIONS[] = {
    {"output", "MODEL", "Write the model here", OPTION_TEXT, offsetof(Settings, output),
     .letter = 'o', .required = true},
    {"model", "BASE", "Add the network to this model (default: the shipped one)", OPTION_TEXT,
     .offset = offsetof(Settings, model)},
    {"noise", "DIR", "Mix the recordings in DIR into simulated calls", OPTION_TEXT,
     .offset = offsetof(Settings, noise)},
    THREADS_OPTION(Settings),
    {0},
};

static void print_errors(const char *name, Metrics metrics)
{
    printf("  %-10s %5.1f%% %20.1f%%\n", name, 100 * metrics.eer,
           100 * (1 - metrics.miss_at_1_percent));
}

static void print_report(const NetworkReport *report)
{
    printf("\nFitted on %zu callers, with the network in %s.\n", report->fitted,
           report->quantised ? "8-bit integers" : "floating point");
    if (report->repeats > 0)
        printf("Held-out pairs that were taken for one caller, and left out: %zu.\n",
               report->repeats);
    printf("On %zu held-out callers, over simulated lines:\n", report->held_out);
    printf("  %-10s %6s %21s\n", "", "EER", "Accepts at 1% false");
    print_errors("GMM", report->gmm);
    print_errors("Network", report->network);
    print_errors("Fused", report->fused);
}

/* The model of `bytes` without any network that it has, but with the features for one. */
static Model *read_base(Span bytes, const char *path, ModelFile *file, Error *error)
{
    if (!model_file_split(bytes, file, error)) {
        error_add_context(error, "%s", path);
        return NULL;
    }
    Writer bare = {0};
    file->sections[SECTION_NETWORK] = file->sections[SECTION_CALIBRATION] = (Span){0};
    Model *base = model_file_join(file, &bare, error)
                      ? model_parse(bare.bytes, bare.size, path, error)
                      : NULL;
    free(bare.bytes);
    if (!base || front_end_plan_add_mel(base->plan, error))
        return base;
    error_add_context(error, "%s", path);
    model_free(base);
    return NULL;
}

static bool run(Invocation *invocation, Error *error)
{
    const Settings *settings = invocation->settings;
    char shipped[PATH_MAX];
    const char *path = settings->model ? settings->model : shipped_model_path(shipped);
    size_t size = 0;
    uint8_t *bytes = NULL;
    ModelFile file;
    Model *base = NULL;
    Onnx__Model *onnx = NULL;
    Corpus *corpus = NULL;
    NoiseBank *noise = NULL;
    bool labelled = false;
    bool done = input_check_output(settings->output, error) &&
                (onnx = onnx_read(invocation->arguments[0], error)) && onnx_mend(onnx, error) &&
                (corpus = corpus_read_calls(invocation->arguments[1], ADD_NETWORK_LEAST_CALLERS,
                                            &labelled, error)) &&
                (bytes = file_read(path, MODEL_MAX_BYTES, &size, error)) &&
                (base = read_base((Span){bytes, size}, path, &file, error)) &&
                (noise = noise_bank_load(settings->noise, error));
    const Fitting fitting = {corpus, labelled, .base = base, .noise = noise,
                             .threads = input_threads(settings->threads)};
    Writer model = {0};
    NetworkReport report;
    done = done && add_network(fitting, file, onnx, &model, &report, error) &&
           summary_save_model(writer_span(&model), settings->output, error);
    if (done)
        print_report(&report);
    free(model.bytes);
    noise_bank_free(noise);
    corpus_free(corpus);
    onnx_free(onnx);
    model_free(base);
    free(bytes);
    return done;
}

const Command add_network_command = {
    .name = "add-network",
    .arguments = "NETWORK.onnx CALLS",
    .summary = "Add a pretrained speaker network to a model, and fit it to your calls",
    .details =
        "NETWORK.onnx is a WeSpeaker or 3D-Speaker network, such as \"timbre-fetch network\" "
        "downloads. CALLS is a folder of recordings, or a table with the column path. It "
        "needs 150 different callers, each alone on a recording, and a few hundred are "
        "better. The columns id, session, gender and channel are used where they exist.",
    .least_arguments = 2,
    .most_arguments = 2,
    .options = OPTIONS,
    .settings_size = sizeof(Settings),
    .run = run,
};
