#include "models/train/selection/panel.h"

#include <string.h>

#include "common/base/memory.h"
#include "common/base/parallel.h"
#include "common/console/progress.h"
#include "models/decision/verdict.h"
#include "models/speech/features/front_end.h"
#include "models/train/data/speaker_audio.h"
#include "models/train/line/line.h"

enum {
    SIDE_MAX_SAMPLES = 30 * AUDIO_RATE_HZ
};

typedef struct {
    const PanelSource *source;
    const size_t *speakers; /* those of the batch under way */
    Panelist *members;      /* and their places */
    Progress progress;
} Drawing;

static void panelist_clear(Panelist *member)
{
    for (size_t side = 0; side < PANEL_SIDES; side++)
        for (size_t take = 0; take < PANEL_TAKES; take++)
            free(member->takes[side][take].values);
    *member = (Panelist){0};
}

static bool is_complete(const Panelist *member)
{
    bool complete = true;
    for (size_t side = 0; side < PANEL_SIDES; side++)
        for (size_t take = 0; take < PANEL_TAKES; take++)
            complete &= member->takes[side][take].values != NULL;
    return complete;
}

/* Leaves the take empty if there is too little speech. */
static bool fill_take(const FrontEndPlan *plan, Audio audio, Take *take, Error *error)
{
    float *rows = NULL;
    size_t frames = 0;
    if (!front_end_run(plan, audio.samples, audio.count, &rows, &frames, error))
        return false;
    const bool enough = front_end_seconds(plan, frames) >= VERIFY_SPEECH_SECONDS;
    if (enough)
        take->values = memory_new(plan->dimensions * TAKE_FRAMES, sizeof(float), error);
    for (size_t f = 0; take->values && f < TAKE_FRAMES; f++)
        for (size_t d = 0; d < plan->dimensions; d++)
            take->values[d * TAKE_FRAMES + f] = rows[f * frames / TAKE_FRAMES * plan->stride + d];
    free(rows);
    return !enough || take->values;
}

static bool fill_simulated_side(const PanelSource *source, Audio side, Rng *rng, Take *takes,
                                Error *error)
{
    const size_t count = MIN(side.count, SIDE_MAX_SAMPLES);
    const Audio call = {memory_new(count, sizeof(int16_t), error), count};
    bool filled = call.samples != NULL;
    for (size_t take = 0; filled && count && take < PANEL_TAKES; take++) {
        memcpy(call.samples, side.samples, count * sizeof(int16_t));
        filled = line_simulate(source->noise, rng, call.samples, count, error) &&
                 fill_take(source->plan, call, &takes[take], error);
    }
    free(call.samples);
    return filled;
}

/* The takes of real calls are stretches of them, which overlap where there is little. */
static bool fill_real_side(const PanelSource *source, Audio side, Take *takes, Error *error)
{
    const size_t count = MIN(side.count, SIDE_MAX_SAMPLES);
    for (size_t take = 0; count && take < PANEL_TAKES; take++) {
        const size_t start = (side.count - count) * take / (PANEL_TAKES - 1);
        if (!fill_take(source->plan, (Audio){side.samples + start, count}, &takes[take], error))
            return false;
    }
    return true;
}

static bool fill_sides(const PanelSource *source, Audio even, Audio odd, Rng *rng, Panelist *member,
                       Error *error)
{
    member->simulated = odd.count == 0;
    if (!member->simulated)
        return fill_real_side(source, even, member->takes[0], error) &&
               fill_real_side(source, odd, member->takes[1], error);
    const size_t half = even.count / 2;
    return half == 0 || (fill_simulated_side(source, (Audio){even.samples, half}, rng,
                                             member->takes[0], error) &&
                         fill_simulated_side(source, (Audio){even.samples + half, half}, rng,
                                             member->takes[1], error));
}

static bool load_member(void *context, size_t item, size_t worker, Error *error)
{
    (void)worker;
    Drawing *drawing = context;
    const PanelSource *source = drawing->source;
    const Speaker *speaker = &source->corpus->speakers[drawing->speakers[item]];
    Panelist *member = &drawing->members[item];
    Rng rng = rng_new(source->seed, drawing->speakers[item]);
    Audio even = {0};
    Audio odd = {0};
    member->sex = speaker->sex;
    const bool loaded = speaker_audio(source->corpus, speaker, SESSIONS_EVEN, &even, error) &&
                        speaker_audio(source->corpus, speaker, SESSIONS_ODD, &odd, error) &&
                        fill_sides(source, even, odd, &rng, member, error);
    free(even.samples);
    free(odd.samples);
    progress_advance(&drawing->progress, is_complete(member));
    return loaded;
}

static void keep_complete(Panel *panel, Panelist *batch, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        Panelist member = batch[i];
        batch[i] = (Panelist){0};
        if (is_complete(&member))
            panel->members[panel->count++] = member;
        else
            panelist_clear(&member);
    }
}

bool panel_draw(const PanelSource *source, size_t count, Panel *panel, Error *error)
{
    const size_t speaker_count = source->corpus->speaker_count;
    count = MIN(count, speaker_count);
    *panel = (Panel){memory_new(count, sizeof(Panelist), error), 0, source->plan->dimensions};
    size_t *order = memory_new(speaker_count, sizeof *order, error);
    bool drawn = panel->members && order;
    Rng rng = rng_new(source->seed, speaker_count);
    if (drawn)
        rng_permutation(&rng, order, speaker_count);
    Drawing drawing = {.source = source};
    progress_start(&drawing.progress, "Reading speakers", count);
    for (size_t tried = 0; drawn && panel->count < count && tried < speaker_count;) {
        const size_t batch = MIN(count - panel->count, speaker_count - tried);
        drawing.speakers = order + tried;
        drawing.members = panel->members + panel->count;
        drawn = parallel_for(source->threads, batch, load_member, &drawing, error);
        keep_complete(panel, drawing.members, batch);
        tried += batch;
    }
    progress_finish(&drawing.progress);
    free(order);
    return drawn;
}

void panel_clear(Panel *panel)
{
    for (size_t i = 0; i < panel->count; i++)
        panelist_clear(&panel->members[i]);
    free(panel->members);
    *panel = (Panel){0};
}
