#include "models/engine/speech_feed.h"

#include <math.h>

#include "common/base/memory.h"
#include "models/engine/model_parts.h"

bool speech_feed_start(SpeechFeed *feed, const Model *model, ScorerOptions scoring,
                       size_t kept_blocks, double max_seconds, Error *error)
{
    const double frames = max_seconds / front_end_seconds(model->plan, 1);
    feed->model = model;
    feed->scoring = scoring;
    feed->recording = SIZE_MAX;
    feed->max_frames = frames > 0 ? (size_t)ceil(frames - 1e-9) : SIZE_MAX;
    return (feed->speech = caller_speech_new(model->plan->gate, kept_blocks, error)) &&
           (feed->front_end = front_end_new(model->plan, error)) &&
           analysers_start(&feed->analysers, model, &feed->scoring, error);
}

void speech_feed_free(SpeechFeed *feed)
{
    analysers_free(&feed->analysers);
    front_end_free(feed->front_end);
    caller_speech_free(feed->speech);
}

double speech_feed_seconds(const SpeechFeed *feed)
{
    return front_end_seconds(feed->model->plan, feed->frames);
}

bool speech_feed_rewind(SpeechFeed *feed)
{
    if (!caller_speech_restarts(feed->speech))
        return false;
    Analysers *analysers = &feed->analysers;
    analysers_free(analysers);
    analysers->failed = analysers->failed ||
                        !analysers_start(analysers, feed->model, &feed->scoring, &analysers->error);
    front_end_restart(feed->front_end);
    if (feed->fingerprinter)
        fingerprinter_reset(feed->fingerprinter);
    feed->recording = SIZE_MAX;
    feed->frames = 0;
    feed->evidence = (Evidence){.stage.earlier_looks = feed->evidence.stage.earlier_looks};
    return true;
}

static bool analyse_frames(SpeechFeed *feed)
{
    Frames frames = front_end_read(feed->front_end);
    frames.count = MIN(frames.count, feed->max_frames - feed->frames);
    if (frames.count == 0)
        return false;
    analysers_add(&feed->analysers, frames);
    feed->frames += frames.count;
    return true;
}

static void finish_recording(SpeechFeed *feed, bool last)
{
    front_end_finish(feed->front_end);
    while (analyse_frames(feed))
        ;
    analysers_end_recording(&feed->analysers, last);
    front_end_restart(feed->front_end);
}

static void analyse_block(SpeechFeed *feed, const SpeechBlock *block)
{
    if (block->recording > feed->recording)
        finish_recording(feed, false);
    feed->recording = block->recording;
    Lanes power[BLOCK_BINS];
    gate_transform(feed->model->plan->gate, block->samples, power);
    analysers_add_block(&feed->analysers, block, power);
    if (feed->fingerprinter)
        fingerprinter_add(feed->fingerprinter, block, power);
    front_end_add(feed->front_end, block);
}

bool speech_feed_step(SpeechFeed *feed)
{
    if (analyse_frames(feed))
        return true;
    const SpeechBlock *block =
        feed->frames < feed->max_frames ? caller_speech_read(feed->speech) : NULL;
    if (block)
        analyse_block(feed, block);
    return block != NULL;
}

void speech_feed_catch_up(SpeechFeed *feed)
{
    speech_feed_rewind(feed);
    while (speech_feed_step(feed))
        ;
}

void speech_feed_finish(SpeechFeed *feed)
{
    finish_recording(feed, true);
}
