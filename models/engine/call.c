#include "models/engine/call.h"

#include <math.h>

#include "common/audio/decoder.h"
#include "common/base/memory.h"
#include "models/engine/call_state.h"
#include "models/engine/model_parts.h"
#include "models/engine/repeats.h"
#include "models/engine/second_voice.h"
#include "models/speech/caller/diarisation.h"

/* Faint speech may be a greeting's echo, with the caller yet to speak. It gets no look until there
 * is this much. */
static const double FAINT_SPEECH_SECONDS = 24;

/* Of speech, to analyse again: half a minute, and two minutes. */
enum {
    KEPT_BLOCKS = 128,
    ENROLLMENT_KEPT_BLOCKS = DIARISATION_MAX_BLOCKS
};

Call *call_new(const Model *model, const CallOptions *options, Error *error)
{
    Call *call = memory_new(1, sizeof *call + options->claim_count * sizeof(void *), error);
    if (!call)
        return NULL;
    call->cohort.claimed = options->claim_count == 1 ? options->claims[0] : NULL;
    call->enrolls = options->will_enroll;
    call->watches_speaker = options->watch_speaker;
    call->max_looks = options->open ? SIZE_MAX : options->live ? LOOKS : 0;
    for (size_t c = 0; c < options->claim_count; c++)
        call->claim_views[c] = voiceprint_view(options->claims[c]);
    const ScorerOptions scoring = {.claims = call->claim_views,
                                   .claim_count = options->claim_count,
                                   .will_enroll = options->will_enroll || options->keeps_voice,
                                   /* An enrollment matches to check added audio. */
                                   .will_match = options->will_match || options->will_enroll,
                                   .hears_all = options->will_enroll,
                                   .sex = options->sex,
                                   .search_width = options->search_width};
    const size_t kept_blocks = call->enrolls ? ENROLLMENT_KEPT_BLOCKS : KEPT_BLOCKS;
    if (speech_feed_start(&call->feed, model, scoring, kept_blocks, options->max_speech_seconds,
                          error) &&
        (call->rate_check = rate_check_new(model->plan->gate, error))) {
        caller_speech_listen(call->feed.speech, rate_check_listener(call->rate_check));
        return call;
    }
    call_free(call);
    return NULL;
}

void call_free(Call *call)
{
    if (!call)
        return;
    speech_feed_free(&call->feed);
    rate_check_free(call->rate_check);
    takeover_clear(&call->takeover);
    free(call);
}

void call_set_fingerprinter(Call *call, Fingerprinter *fingerprinter)
{
    call->feed.fingerprinter = fingerprinter;
}

void call_set_staff(Call *call, Staff staff)
{
    call->staff = staff;
}

static double next_look_seconds(const Call *call)
{
    return call->looks < call->max_looks ? policy_look_seconds(call->looks) : INFINITY;
}

static bool is_too_faint(const Call *call)
{
    return caller_speech_is_faint(call->feed.speech) &&
           speech_feed_seconds(&call->feed) < FAINT_SPEECH_SECONDS;
}

bool call_look_due(const Call *call)
{
    return !call->ended && speech_feed_seconds(&call->feed) >= next_look_seconds(call) &&
           !is_too_faint(call);
}

/* Returns whether it left out any speech. `looked` says that the scorer has just looked at all. */
static bool leave_out_staff(Call *call, bool looked)
{
    SpeechFeed *feed = &call->feed;
    Analysers *analysers = &feed->analysers;
    if (analysers->failed)
        return false;
    const StaffContext context = {
        feed->model, looked && feed->frames ? analysers_scorer_state(analysers) : NULL,
        speech_feed_seconds(feed), call->claim_views, feed->scoring.claim_count};
    bool heard = false;
    analysers->failed =
        !staff_leave_out(call->staff, &context, feed->speech, &heard, &analysers->error);
    if (heard)
        takeover_clear(&call->takeover);
    call->heard_staff |= heard;
    return heard;
}

/* An agent's turn is no change of speaker. */
static bool finds_speaker_change(Call *call)
{
    Analysers *analysers = &call->feed.analysers;
    size_t position = 0;
    if (call->watches_speaker && !analysers->failed)
        analysers->failed = !takeover_check(&call->takeover, call->feed.model, call->feed.speech,
                                            &position, &analysers->error);
    if (position == 0 || leave_out_staff(call, false))
        return false;
    call_change_speaker(call, position);
    return true;
}

size_t call_push(Call *call, const int16_t *samples, const int16_t *far, size_t count)
{
    if (count == 0 || call->ended)
        return count;
    size_t used = 0;
    while (!call_look_due(call)) {
        if (call->feed.frames == call->feed.max_frames)
            return count;
        if (speech_feed_step(&call->feed))
            continue;
        if (used == count)
            break;
        const bool ends_block = count - used >= caller_speech_wanted_samples(call->feed.speech);
        used += caller_speech_push(call->feed.speech, samples + used, far ? far + used : NULL,
                                   count - used);
        if (ends_block && finds_speaker_change(call))
            break;
        speech_feed_rewind(&call->feed);
    }
    return used;
}

/* A block of audio adds at most a block of speech. So may each that is held back undecided, and
 * the frames within the front end. */
size_t call_samples_to_look(const Call *call)
{
    if (call->looks >= call->max_looks)
        return SIZE_MAX;
    const CallerSpeech *speech = call->feed.speech;
    const double missing_samples =
        (next_look_seconds(call) - call_speech_seconds(call)) * AUDIO_RATE_HZ;
    const double held_blocks = (double)caller_speech_unread_blocks(speech) + 1;
    const double further_blocks = ceil(missing_samples / GATE_BLOCK_SAMPLES - held_blocks) - 1;
    return caller_speech_wanted_samples(speech) +
           (size_t)fmax(further_blocks, 0) * GATE_BLOCK_SAMPLES;
}

void call_next_recording(Call *call)
{
    if (call->ended)
        return;
    speech_feed_catch_up(&call->feed);
    caller_speech_next_recording(call->feed.speech);
    speech_feed_catch_up(&call->feed);
}

double call_speech_seconds(const Call *call)
{
    return front_end_seconds(call->feed.model->plan,
                             call->feed.frames + front_end_pending_frames(call->feed.front_end));
}

static void look_at_analysers(Call *call, size_t earlier_looks)
{
    const bool open = call->max_looks == SIZE_MAX;
    const Stage stage = {speech_feed_seconds(&call->feed), earlier_looks, call->ended,
                         .share = open && call->ended};
    call->feed.evidence = analysers_look(&call->feed.analysers, stage);
}

static void analyse_rest(Call *call)
{
    speech_feed_catch_up(&call->feed);
    if (call->ended)
        speech_feed_finish(&call->feed);
}

static void sum_up(Call *call, size_t earlier_looks)
{
    SpeechFeed *feed = &call->feed;
    Analysers *analysers = &feed->analysers;
    bool two_voices = false;
    analysers->failed =
        analysers->failed || !caller_speech_check(call->feed.speech, &analysers->error);
    look_at_analysers(call, earlier_looks);
    leave_out_staff(call, true);
    if (call->enrolls && call->ended && !analysers->failed)
        analysers->failed =
            !repeats_leave_out(feed->model->plan->gate, feed->speech, &call->has_repeats,
                               &analysers->error) ||
            !second_voice_check(feed->model, feed->speech, &two_voices, &analysers->error);
    if (speech_feed_rewind(feed)) {
        analyse_rest(call);
        look_at_analysers(call, earlier_looks);
    }
    feed->evidence.failed = analysers->failed;
    feed->evidence.two_voices |= two_voices;
    const LeastSpeech least = model_least_speech(feed->model);
    if (call->heard_staff && call->ended &&
        speech_feed_seconds(feed) < (call->enrolls ? least.enroll_seconds : least.verify_seconds))
        feed->evidence.audio_problem = REASON_STAFF_VOICE;
    if (rate_check_is_wrong(call->rate_check))
        feed->evidence.audio_problem = REASON_WRONG_FORMAT;
    call_set_cohort(call, call->cohort.cohort);
}

void call_look(Call *call)
{
    if (call_look_due(call))
        sum_up(call, call->looks++);
}

void call_look_now(Call *call)
{
    if (!call->ended && !is_too_faint(call))
        sum_up(call, call->looks);
}

void call_finish(Call *call)
{
    if (call->ended)
        return;
    speech_feed_catch_up(&call->feed);
    caller_speech_finish(call->feed.speech);
    call->ended = true;
    analyse_rest(call);
    sum_up(call, call->looks);
}

const char *call_repeats_note(const Call *call)
{
    return call->has_repeats ? "speech that is repeated counts once" : NULL;
}

SpeakerChanges call_speaker_changes(const Call *call)
{
    return call->changes;
}

void call_change_speaker(Call *call, size_t position)
{
    call->changes = (SpeakerChanges){call->changes.count + 1, position};
    call->looks = 0;
    call_leave_out(call, 0, position);
    speech_feed_rewind(&call->feed);
}

void call_leave_out(Call *call, size_t first, size_t end)
{
    takeover_clear(&call->takeover);
    caller_speech_leave_out(call->feed.speech, first, end);
}

void call_look_again(Call *call)
{
    analyse_rest(call);
    sum_up(call, call->feed.evidence.stage.earlier_looks);
}
