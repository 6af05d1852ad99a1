#include "models/engine/excerpt.h"

#include <math.h>

#include "common/base/memory.h"
#include "models/engine/model_parts.h"

static size_t feed(Excerpt *excerpt, FrontEnd *front_end)
{
    size_t count = 0;
    for (Frames frames; (frames = front_end_read(front_end)).count > 0; count += frames.count)
        excerpt->scorer->analyser.add(excerpt->state, frames);
    return count;
}

static bool make_view(Excerpt *excerpt, const void *parameters, Error *error)
{
    static const uint8_t PADDING[64];
    if (!excerpt->scorer->enroll(excerpt->state, NULL, &excerpt->payload, error))
        return false;
    const size_t size = excerpt->payload.size;
    write_bytes(&excerpt->payload, PADDING, sizeof PADDING);
    Reader reader = {.rest = {excerpt->payload.bytes, size}};
    return writer_check(&excerpt->payload, error) &&
           (excerpt->view =
                excerpt->scorer->view(parameters, &reader, &excerpt->view_bytes, error));
}

bool excerpt_make(Excerpt *excerpt, const Model *model, Blocks blocks, ExcerptOptions options,
                  Error *error)
{
    excerpt_clear(excerpt);
    const Scorer *scorer = excerpt->scorer = options.gmm_only ? model->gmm_scorer : model->scorer;
    const void *parameters = options.gmm_only ? model->gmm_parameters : model->scorer_parameters;
    const ScorerOptions scoring = {.will_enroll = options.reference, .will_match = true};
    FrontEnd *front_end = NULL;
    if (!(excerpt->state = scorer->start(parameters, &scoring, error)) ||
        !(front_end = front_end_new(model->plan, error)))
        return false;
    size_t frames = 0;
    for (size_t i = 0; i < blocks.count; i++) {
        front_end_add(front_end, blocks.items[i]);
        frames += feed(excerpt, front_end);
    }
    front_end_finish(front_end);
    frames += feed(excerpt, front_end);
    front_end_free(front_end);
    if (frames == 0) {
        excerpt_clear(excerpt);
        return true;
    }
    excerpt->seconds = front_end_seconds(model->plan, frames);
    const Analyser *analyser = &scorer->analyser;
    return (!analyser->end_recording || analyser->end_recording(excerpt->state, true, error)) &&
           analyser->look(excerpt->state, &(Evidence){.stage = {excerpt->seconds, .ended = true}},
                          error) &&
           (!options.reference || make_view(excerpt, parameters, error));
}

double excerpt_score(const Excerpt *excerpt, const void *view)
{
    return excerpt->state && view ? excerpt->scorer->match(excerpt->state, view) : -INFINITY;
}

void excerpt_clear(Excerpt *excerpt)
{
    if (excerpt->state)
        excerpt->scorer->analyser.free(excerpt->state);
    memory_wipe_free(excerpt->view, excerpt->view_bytes);
    memory_wipe_free(excerpt->payload.bytes, excerpt->payload.size);
    *excerpt = (Excerpt){0};
}
