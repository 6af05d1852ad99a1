#include "models/engine/analysers.h"

#include "common/base/memory.h"
#include "models/engine/enrollment_check.h"
#include "models/engine/model_parts.h"
#include "models/evidence/quality/quality.h"

typedef struct {
    const Model *model;
    const ScorerOptions *options;
    const Analysers *earlier;
} Setup;

static Analysis start_scorer(const Setup *setup, Error *error)
{
    const Scorer *scorer = setup->model->scorer;
    return (Analysis){&scorer->analyser,
                      scorer->start(setup->model->scorer_parameters, setup->options, error)};
}

static void add_to_quality(void *state, const SpeechBlock *block, const Lanes *power)
{
    quality_add(state, block, power);
}

static bool look_at_quality(void *state, Evidence *evidence, Error *error)
{
    (void)error;
    evidence->audio_problem = quality_problem(state);
    return true;
}

static void free_quality(void *state)
{
    quality_free(state);
}

static Analysis start_quality(const Setup *setup, Error *error)
{
    (void)setup;
    static const Analyser QUALITY = {
        .look = look_at_quality, .free = free_quality, .add_block = add_to_quality};
    return (Analysis){&QUALITY, quality_new(error)};
}

static Analysis start_enrollment_check(const Setup *setup, Error *error)
{
    if (!setup->options->will_enroll)
        return (Analysis){0};
    return (Analysis){
        &ENROLLMENT_CHECK,
        enrollment_check_new(setup->model, analysers_scorer_state(setup->earlier), error)};
}

/* Each gives no analyser if the call does not need it, and no state on failure. */
static Analysis (*const ANALYSERS[ANALYSERS_MAX])(const Setup *setup, Error *error) = {
    start_scorer,
    start_quality,
    start_enrollment_check,
};

bool analysers_start(Analysers *analysers, const Model *model, const ScorerOptions *options,
                     Error *error)
{
    for (size_t i = 0; i < COUNT_OF(ANALYSERS) && ANALYSERS[i]; i++) {
        const Analysis started = ANALYSERS[i](&(Setup){model, options, analysers}, error);
        if (started.state)
            analysers->items[analysers->count++] = started;
        else if (started.analyser)
            return false;
    }
    return true;
}

void analysers_free(Analysers *analysers)
{
    while (analysers->count > 0) {
        const Analysis last = analysers->items[--analysers->count];
        last.analyser->free(last.state);
    }
}

void analysers_add(Analysers *analysers, Frames frames)
{
    for (Analysis *item = analysers->items; item < analysers->items + analysers->count; item++)
        if (item->analyser->add && !analysers->failed)
            item->analyser->add(item->state, frames);
}

void analysers_add_block(Analysers *analysers, const SpeechBlock *block, const Lanes *power)
{
    for (Analysis *item = analysers->items; item < analysers->items + analysers->count; item++)
        if (item->analyser->add_block && !analysers->failed)
            item->analyser->add_block(item->state, block, power);
}

void analysers_end_recording(Analysers *analysers, bool last)
{
    for (Analysis *item = analysers->items; item < analysers->items + analysers->count; item++)
        if (item->analyser->end_recording && !analysers->failed)
            analysers->failed =
                !item->analyser->end_recording(item->state, last, &analysers->error);
}

Evidence analysers_look(Analysers *analysers, Stage stage)
{
    Evidence evidence = {.stage = stage};
    for (Analysis *item = analysers->items; item < analysers->items + analysers->count; item++)
        if (!analysers->failed)
            analysers->failed = !item->analyser->look(item->state, &evidence, &analysers->error);
    evidence.failed = analysers->failed;
    return evidence;
}
