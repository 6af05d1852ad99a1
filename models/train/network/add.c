#include "models/train/network/add.h"

#include <math.h>

#include "common/base/memory.h"
#include "common/base/rng.h"
#include "models/evidence/network/scorer.h"
#include "models/train/data/speaker_audio.h"
#include "models/train/network/back_end_fit.h"
#include "models/train/network/form.h"
#include "models/train/network/fusion.h"
#include "models/train/trials/calibrate.h"

enum {
    HELD_OUT_PART = 4,
    HELD_OUT_LEAST = 80 /* whose trials show the default false-accept rate */
};

/* The equal error rate that a perfect system would have if half of the labels were false. */
static const double MISLABELLED_EER = 1.0 / 3;

typedef struct {
    Fitting fitting;
    const Speaker **shuffled;
    ModelFile file;
    NetworkForm form;
    BackEnd back_end;
    Writer section;
    Model *unfused; /* the new model, with no weight on the GMM */
    HeldOut held_out;
    Observations observations;
} Build;

static bool split_callers(Build *build, Error *error)
{
    Fitting *fitting = &build->fitting;
    const size_t count = fitting->corpus->speaker_count;
    if (count < ADD_NETWORK_LEAST_CALLERS)
        return error_set(error,
                         "a network needs recordings of at least %d callers, and there are %zu",
                         ADD_NETWORK_LEAST_CALLERS, count);
    size_t *order = memory_new(count, sizeof *order, error);
    build->shuffled = order ? memory_new(count, sizeof(Speaker *), error) : NULL;
    if (build->shuffled) {
        Rng rng = rng_new(1, 0);
        rng_permutation(&rng, order, count);
        for (size_t i = 0; i < count; i++)
            build->shuffled[i] = &fitting->corpus->speakers[order[i]];
        const size_t held = MIN(MAX(count / HELD_OUT_PART, HELD_OUT_LEAST), HELD_OUT_CALLERS_MAX);
        fitting->held_out = (Callers){build->shuffled, held};
        fitting->fitted = (Callers){build->shuffled + held, MIN(count - held, BACK_END_COHORT_MAX)};
    }
    free(order);
    return build->shuffled != NULL;
}

static bool lend_voices(const Fitting *fitting, Error *error)
{
    bool done = true;
    for (size_t i = 0; done && i < MIN(fitting->fitted.count, BABBLE_VOICES); i++)
        done =
            speaker_lend_voice(fitting->corpus, fitting->fitted.speakers[i], fitting->noise, error);
    return done;
}

static bool set_section(Build *build, double gmm_weight, Error *error)
{
    build->section.size = 0;
    network_scorer_write(writer_span(&build->form.stored), &build->back_end, gmm_weight,
                         &build->section);
    build->file.sections[SECTION_NETWORK] = writer_span(&build->section);
    build->file.sections[SECTION_CALIBRATION] = (Span){0};
    return writer_check(&build->section, error);
}

/* The trials are scored by the model as the daemon will load it. */
static bool run_trials(Build *build, Error *error)
{
    Writer bytes = {0};
    const bool loaded =
        set_section(build, 0, error) && model_file_join(&build->file, &bytes, error) &&
        (build->unfused = model_parse(bytes.bytes, bytes.size, "the new model", error));
    free(bytes.bytes);
    return loaded && held_out_run(&build->fitting, build->unfused, &build->held_out, error);
}

/* Recordings that share a label must be more alike than others, by either system. */
static bool check_labels(const Corpus *corpus, const NetworkReport *report, Error *error)
{
    const double eer = fmin(report->gmm.eer, report->network.eer);
    if (corpus->recording_count > corpus->speaker_count && eer > MISLABELLED_EER)
        return error_set(error,
                         "recordings that share a subfolder or id are not of one speaker: they are "
                         "hardly more alike than others (EER %.0f%%). If those are days or "
                         "branches, give a list with only the column path",
                         100 * eer);
    return true;
}

static bool fuse(Build *build, NetworkReport *report, Error *error)
{
    HeldOut *held_out = &build->held_out;
    *report =
        (NetworkReport){.fitted = build->back_end.cohort.rows,
                        .held_out = held_out->callers,
                        .repeats = build->fitting.labelled ? 0 : fusion_drop_repeats(held_out),
                        .quantised = build->form.quantised};
    const double weight = fusion_gmm_weight(held_out);
    return fusion_measure(held_out, 0, &report->network, error) &&
           fusion_measure(held_out, 1, &report->gmm, error) &&
           check_labels(build->fitting.corpus, report, error) &&
           fusion_measure(held_out, weight, &report->fused, error) &&
           fusion_observe(&build->fitting, held_out, weight, &build->observations, error) &&
           set_section(build, weight, error);
}

bool add_network(Fitting fitting, ModelFile file, const Onnx__Model *onnx, Writer *model,
                 NetworkReport *report, Error *error)
{
    Build build = {.fitting = fitting, .file = file};
    const bool done = split_callers(&build, error) && lend_voices(&build.fitting, error) &&
                      network_form_choose(&build.fitting, onnx, &build.form, error) &&
                      back_end_fit(&build.fitting, build.form.network, &build.back_end, error) &&
                      run_trials(&build, error) && fuse(&build, report, error) &&
                      calibrate_model(build.file, &build.observations, model, error);
    observations_destroy(&build.observations);
    held_out_destroy(&build.held_out);
    model_free(build.unfused);
    free(build.section.bytes);
    back_end_destroy(&build.back_end);
    network_form_destroy(&build.form);
    free(build.shuffled);
    return done;
}
