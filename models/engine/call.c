#include "models/engine/call.h"

#include <math.h>

#include "common/base/memory.h"
#include "models/decision/decide.h"
#include "models/engine/analysers.h"
#include "models/engine/model_parts.h"
#include "models/engine/second_voice.h"
#include "models/engine/takeover.h"
#include "models/evidence/quality/sample_rate.h"
#include "models/speech/caller/diarisation.h"

/* Added audio must pass as a verification at this rate. A refusal costs only a better voiceprint.
 */
static const double ADD_FALSE_ACCEPT_RATE = 0.02;

/* Part of a call is another voice unless it would pass as the claimed one at this rate. */
static const double PART_FALSE_ACCEPT_RATE = 0.05;

/* Faint speech may be a greeting's echo, with the caller yet to speak. It gets no look until there
 * is this much. */
static const double FAINT_SPEECH_SECONDS = 24;

/* Of speech, to analyse again: half a minute, and two minutes. */
enum {
    KEPT_BLOCKS = 128,
    ENROLLMENT_KEPT_BLOCKS = DIARISATION_MAX_BLOCKS
};

struct Call {
    const Model *model;
    CallerSpeech *speech;
    size_t recording; /* that the front end is in, or SIZE_MAX before any speech */
    FrontEnd *front_end;
    ScorerOptions scoring;
    Analysers analysers;

    /* These outlast a restart of the analysers. */
    Fingerprinter *fingerprinter;
    RateCheck *rate_check;
    Staff staff;
    bool heard_staff;
    bool watches_speaker;
    Takeover takeover;
    SpeakerChanges changes;

    size_t max_looks;
    bool ended;
    size_t frames;
    size_t max_frames;
    size_t looks;
    Evidence evidence; /* at the latest look */
    CohortScores cohort;
    const void *claim_views[];
};

Call *call_new(const Model *model, const CallOptions *options, Error *error)
{
    Call *call = memory_new(1, sizeof *call + options->claim_count * sizeof(void *), error);
    if (!call)
        return NULL;
    const double frames = options->max_speech_seconds / front_end_seconds(model->plan, 1);
    call->model = model;
    call->cohort.claimed = options->claim_count == 1 ? options->claims[0] : NULL;
    call->recording = SIZE_MAX;
    call->watches_speaker = options->watch_speaker;
    call->max_looks = options->open ? SIZE_MAX : options->live ? LOOKS : 0;
    call->max_frames = frames > 0 ? (size_t)ceil(frames - 1e-9) : SIZE_MAX;
    for (size_t c = 0; c < options->claim_count; c++)
        call->claim_views[c] = voiceprint_view(options->claims[c]);
    call->scoring = (ScorerOptions){.claims = call->claim_views,
                                    .claim_count = options->claim_count,
                                    .will_enroll = options->will_enroll,
                                    .will_match = options->will_match ||
                                                  options->will_enroll, /* to check added audio */
                                    .sex = options->sex,
                                    .search_width = options->search_width};
    const size_t kept_blocks = options->will_enroll ? ENROLLMENT_KEPT_BLOCKS : KEPT_BLOCKS;
    if ((call->speech = caller_speech_new(model->plan->gate, kept_blocks, error)) &&
        (call->rate_check = rate_check_new(model->plan->gate, error)) &&
        (call->front_end = front_end_new(model->plan, error)) &&
        analysers_start(&call->analysers, model, &call->scoring, error)) {
        caller_speech_listen(call->speech, rate_check_listener(call->rate_check));
        return call;
    }
    call_free(call);
    return NULL;
}

void call_free(Call *call)
{
    if (!call)
        return;
    analysers_free(&call->analysers);
    front_end_free(call->front_end);
    caller_speech_free(call->speech);
    rate_check_free(call->rate_check);
    takeover_clear(&call->takeover);
    free(call);
}

static double scored_seconds(const Call *call)
{
    return front_end_seconds(call->model->plan, call->frames);
}

void call_set_fingerprinter(Call *call, Fingerprinter *fingerprinter)
{
    call->fingerprinter = fingerprinter;
}

void call_set_staff(Call *call, Staff staff)
{
    call->staff = staff;
}

double call_next_look_seconds(const Call *call)
{
    return call->looks < call->max_looks ? policy_look_seconds(call->looks) : INFINITY;
}

static bool is_too_faint(const Call *call)
{
    return caller_speech_is_faint(call->speech) && scored_seconds(call) < FAINT_SPEECH_SECONDS;
}

bool call_look_due(const Call *call)
{
    return !call->ended && scored_seconds(call) >= call_next_look_seconds(call) &&
           !is_too_faint(call);
}

/* Forgets all speech. If the analysers cannot start again, they have failed. */
static void restart(Call *call)
{
    Analysers *analysers = &call->analysers;
    analysers_free(analysers);
    analysers->failed = analysers->failed ||
                        !analysers_start(analysers, call->model, &call->scoring, &analysers->error);
    front_end_restart(call->front_end);
    if (call->fingerprinter)
        fingerprinter_reset(call->fingerprinter);
    call->recording = SIZE_MAX;
    call->frames = 0;
    call->evidence = (Evidence){.stage.earlier_looks = call->evidence.stage.earlier_looks};
}

static bool analyse_frames(Call *call)
{
    Frames frames = front_end_read(call->front_end);
    frames.count = MIN(frames.count, call->max_frames - call->frames);
    if (frames.count == 0)
        return false;
    analysers_add(&call->analysers, frames);
    call->frames += frames.count;
    return true;
}

static void finish_recording(Call *call, bool last)
{
    front_end_finish(call->front_end);
    while (analyse_frames(call))
        ;
    analysers_end_recording(&call->analysers, last);
    front_end_restart(call->front_end);
}

static void analyse_block(Call *call, const SpeechBlock *block)
{
    if (block->recording > call->recording)
        finish_recording(call, false);
    call->recording = block->recording;
    Lanes power[BLOCK_BINS];
    gate_transform(call->model->plan->gate, block->samples, power);
    analysers_add_block(&call->analysers, block, power);
    if (call->fingerprinter)
        fingerprinter_add(call->fingerprinter, block, power);
    front_end_add(call->front_end, block);
}

/* Analyses the next frames or block of the caller's speech, if there are any. */
static bool analyse_more(Call *call)
{
    if (analyse_frames(call))
        return true;
    const SpeechBlock *block =
        call->frames < call->max_frames ? caller_speech_read(call->speech) : NULL;
    if (block)
        analyse_block(call, block);
    return block != NULL;
}

static void catch_up(Call *call)
{
    if (caller_speech_restarts(call->speech))
        restart(call);
    while (analyse_more(call))
        ;
}

/* Returns whether it left out any speech. `looked` says that the scorer has just looked at all. */
static bool leave_out_staff(Call *call, bool looked)
{
    Analysers *analysers = &call->analysers;
    if (analysers->failed)
        return false;
    const StaffContext context = {
        call->model, looked && call->frames ? analysers_scorer_state(analysers) : NULL,
        scored_seconds(call), call->claim_views, call->scoring.claim_count};
    bool heard = false;
    analysers->failed =
        !staff_leave_out(call->staff, &context, call->speech, &heard, &analysers->error);
    if (heard)
        takeover_clear(&call->takeover);
    call->heard_staff |= heard;
    return heard;
}

/* An agent's turn is no change of speaker. */
static bool finds_speaker_change(Call *call)
{
    Analysers *analysers = &call->analysers;
    size_t position = 0;
    if (call->watches_speaker && !analysers->failed)
        analysers->failed = !takeover_check(&call->takeover, call->model, call->speech, &position,
                                            &analysers->error);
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
        if (call->frames == call->max_frames)
            return count;
        if (analyse_more(call))
            continue;
        if (used == count)
            break;
        const bool ends_block = count - used >= caller_speech_wanted_samples(call->speech);
        used +=
            caller_speech_push(call->speech, samples + used, far ? far + used : NULL, count - used);
        if (ends_block && finds_speaker_change(call))
            break;
        if (caller_speech_restarts(call->speech))
            restart(call);
    }
    return used;
}

size_t call_wanted_samples(const Call *call)
{
    return caller_speech_wanted_samples(call->speech);
}

void call_next_recording(Call *call)
{
    if (call->ended)
        return;
    catch_up(call);
    caller_speech_next_recording(call->speech);
    catch_up(call);
}

double call_speech_seconds(const Call *call)
{
    return front_end_seconds(call->model->plan,
                             call->frames + front_end_pending_frames(call->front_end));
}

void call_set_cohort(Call *call, const CustomerCohort *cohort)
{
    call->cohort.cohort = cohort;
    if (evidence_is_scorable(&call->evidence))
        customer_cohort_score(&call->cohort, analysers_scorer_state(&call->analysers));
}

static void look_at_analysers(Call *call, size_t earlier_looks)
{
    const bool open = call->max_looks == SIZE_MAX;
    const Stage stage = {scored_seconds(call), earlier_looks, call->ended,
                         .share = open && call->ended};
    call->evidence = analysers_look(&call->analysers, stage);
}

static void analyse_rest(Call *call)
{
    catch_up(call);
    if (call->ended)
        finish_recording(call, true);
}

static void sum_up(Call *call, size_t earlier_looks)
{
    Analysers *analysers = &call->analysers;
    bool two_voices = false;
    look_at_analysers(call, earlier_looks);
    leave_out_staff(call, true);
    if (call->scoring.will_enroll && call->ended && !analysers->failed)
        analysers->failed =
            !second_voice_check(call->model, call->speech, &two_voices, &analysers->error);
    if (caller_speech_restarts(call->speech)) {
        restart(call);
        analyse_rest(call);
        look_at_analysers(call, earlier_looks);
    }
    call->evidence.failed = analysers->failed;
    call->evidence.two_voices |= two_voices;
    const LeastSpeech least = model_least_speech(call->model);
    if (call->heard_staff && call->ended &&
        scored_seconds(call) <
            (call->scoring.will_enroll ? least.enroll_seconds : least.verify_seconds))
        call->evidence.audio_problem = REASON_STAFF_VOICE;
    if (rate_check_is_wrong(call->rate_check))
        call->evidence.audio_problem = REASON_WRONG_FORMAT;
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
    catch_up(call);
    caller_speech_finish(call->speech);
    call->ended = true;
    analyse_rest(call);
    sum_up(call, call->looks);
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
    if (caller_speech_restarts(call->speech))
        restart(call);
}

static bool is_another(const Call *call, Blocks part, const Voiceprint *claimed, bool *another,
                       Error *error)
{
    Excerpt excerpt = {0};
    const bool scored = excerpt_make(&excerpt, call->model, part, (ExcerptOptions){0}, error);
    *another = scored && excerpt.state &&
               excerpt_score(&excerpt, voiceprint_view(claimed)) <
                   voiceprint_margin(call->model, claimed) +
                       calibration_impostor_score(&call->model->calibration,
                                                  MAX(excerpt.seconds, VERIFY_SPEECH_SECONDS),
                                                  PART_FALSE_ACCEPT_RATE);
    excerpt_clear(&excerpt);
    return scored;
}

bool call_part_is_another(Call *call, size_t first, size_t end, const Voiceprint *claimed,
                          bool *another, Error *error)
{
    Blocks part = caller_speech_audible(call->speech);
    part = blocks_first(part, blocks_before(part, end));
    part = blocks_last(part, part.count - blocks_before(part, first));
    return is_another(call, part, claimed, another, error);
}

bool call_latest_is_another(Call *call, const Voiceprint *claimed, bool *another, Error *error)
{
    const Blocks all = caller_speech_audible(call->speech);
    *another = false;
    return all.count <= TAKEOVER_WINDOW_BLOCKS ||
           is_another(call, blocks_last(all, TAKEOVER_WINDOW_BLOCKS), claimed, another, error);
}

void call_leave_out(Call *call, size_t first, size_t end)
{
    takeover_clear(&call->takeover);
    caller_speech_leave_out(call->speech, first, end);
}

void call_look_again(Call *call)
{
    analyse_rest(call);
    sum_up(call, call->evidence.stage.earlier_looks);
}

bool call_check(const Call *call, Error *error)
{
    return !call->analysers.failed || error_set(error, "%s", call->analysers.error.message);
}

static Evidence score_claim(const Call *call, const Voiceprint *claimed)
{
    Evidence evidence = call->evidence;
    if (claimed && evidence_is_scorable(&evidence)) {
        evidence.score = call->model->scorer->score(analysers_scorer_state(&call->analysers),
                                                    voiceprint_view(claimed));
        evidence.margin = voiceprint_margin(call->model, claimed);
    }
    return evidence;
}

Evidence call_evidence(const Call *call, const Voiceprint *claimed)
{
    Evidence evidence = score_claim(call, claimed);
    if (claimed && evidence_is_scorable(&evidence))
        evidence.cohort = customer_cohort_fit(&call->cohort, claimed);
    return evidence;
}

Policy call_policy(const Call *call, Question question, double false_accept_rate)
{
    return (Policy){question, &call->model->calibration, false_accept_rate};
}

Verdict call_verdict(const Call *call, const Voiceprint *claimed, double false_accept_rate)
{
    const Policy policy = call_policy(call, QUESTION_VERIFY, false_accept_rate);
    Evidence evidence = score_claim(call, claimed);
    const Verdict verdict = decide(&evidence, policy);
    if (verdict.decision != DECISION_ACCEPT)
        return verdict;
    evidence.cohort = customer_cohort_fit(&call->cohort, claimed);
    return decide(&evidence, policy);
}

double call_match(const Call *call, const Voiceprint *voiceprint)
{
    if (!evidence_is_scorable(&call->evidence))
        return -INFINITY;
    return call->model->scorer->match(analysers_scorer_state(&call->analysers),
                                      voiceprint_view(voiceprint));
}

double call_match_threshold(const Call *call, double false_match_rate)
{
    return policy_accept_score(&call->model->calibration, call->evidence.stage, false_match_rate);
}

double call_llr(const Call *call, double score)
{
    return calibration_llr(&call->model->calibration, score, call->evidence.stage.speech_seconds);
}

double call_threshold(const Call *call, const Voiceprint *voiceprint, double false_match_rate)
{
    const Evidence evidence = call_evidence(call, voiceprint);
    return policy_threshold(&evidence, call_policy(call, QUESTION_SEARCH, false_match_rate)).score;
}

ImpostorTrials call_impostor_trials(const Call *call, const Voiceprint *caller,
                                    double false_accept_rate)
{
    if (!evidence_is_scorable(&call->evidence))
        return (ImpostorTrials){0};
    return customer_cohort_trials(&call->cohort, caller, call->evidence.stage.speech_seconds,
                                  false_accept_rate);
}

Voiceprint *call_voiceprint(const Call *call, const Voiceprint *previous, Error *error)
{
    if (!call_check(call, error))
        return NULL;
    return voiceprint_make(call->model, analysers_scorer_state(&call->analysers),
                           call->evidence.stage.speech_seconds, previous, error);
}

bool call_enroll(Call *call, const Voiceprint *previous, Voiceprint **voiceprint, Verdict *verdict,
                 Error *error)
{
    Evidence *evidence = &call->evidence;
    *voiceprint = NULL;
    if (!call->scoring.will_enroll || !evidence->stage.ended)
        return error_set(error, "the call is not a finished enrollment");
    evidence->different_voice =
        previous && call_verdict(call, previous, ADD_FALSE_ACCEPT_RATE).decision != DECISION_ACCEPT;
    *verdict = decide(evidence, (Policy){.question = previous ? QUESTION_ADD : QUESTION_ENROLL});
    if (verdict->decision != DECISION_ACCEPT)
        return call_check(call, error);
    return (*voiceprint = call_voiceprint(call, previous, error)) != NULL;
}
