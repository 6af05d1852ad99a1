#include "models/decision/decide.h"

static void conclude(Verdict *verdict, Decision decision, Reason reason)
{
    verdict->decision = decision;
    verdict->reason = reason;
    verdict->settled = true;
    verdict->missing_seconds = 0;
}

bool evidence_is_scorable(const Evidence *evidence)
{
    return !evidence->failed && !evidence->audio_problem &&
           evidence->stage.speech_seconds >=
               least_speech(evidence->stage.by_network).verify_seconds;
}

static void judge_score(const Evidence *evidence, Policy policy, Verdict *verdict)
{
    const Calibration *calibration = policy.calibration;
    const Stage stage = evidence->stage;
    const double score = evidence->score.normalised;
    verdict->scored = true;
    verdict->score = score;
    verdict->raw_score = evidence->score.raw;
    verdict->log_likelihood_ratio = calibration_llr(calibration, score, stage.speech_seconds);
    const Threshold threshold = policy_threshold(evidence, policy);
    verdict->threshold = threshold.score;
    verdict->base_threshold = threshold.base;
    verdict->raised_by = threshold.raised_by;
    if (score >= verdict->threshold) {
        if (evidence->different_voice)
            verdict->reason = REASON_DIFFERENT_VOICE;
        else if (stage.ended || !evidence->screening_pending)
            conclude(verdict, DECISION_ACCEPT, REASON_MATCH);
    } else if (score < policy_reject_score(calibration, stage)) {
        conclude(verdict, DECISION_REJECT, REASON_MISMATCH);
    } else if (threshold.raised_by == RAISED_BY_FEW_CUSTOMERS && score >= threshold.base) {
        verdict->reason = REASON_SHARED_SOUND;
    }
}

/* The verdict on the audio alone. */
static Verdict judge_audio(const Evidence *evidence, Policy policy)
{
    const Stage stage = evidence->stage;
    const LeastSpeech least = least_speech(stage.by_network);
    const double needed_seconds =
        policy.question == QUESTION_ENROLL ? least.enroll_seconds : least.verify_seconds;
    Verdict verdict = {
        .reason = REASON_UNCERTAIN, .settled = stage.ended, .speech_seconds = stage.speech_seconds};
    if (evidence->failed) {
        verdict.settled = true;
    } else if (evidence->audio_problem) {
        verdict.reason = evidence->audio_problem;
        verdict.settled |= verdict.reason == REASON_WRONG_FORMAT; /* noise may yet clear up */
    } else if (stage.speech_seconds < needed_seconds) {
        verdict.reason = REASON_TOO_LITTLE_SPEECH;
        verdict.missing_seconds = needed_seconds - stage.speech_seconds;
    } else if (policy.question == QUESTION_VERIFY) {
        judge_score(evidence, policy, &verdict);
    } else if (evidence->different_voice) {
        verdict.reason = REASON_DIFFERENT_VOICE;
    } else if (evidence->two_voices) {
        verdict.reason = REASON_TWO_VOICES;
    } else {
        conclude(&verdict, DECISION_ACCEPT, REASON_MATCH);
    }
    return verdict;
}

/* A resent request tells its sender nothing new, and is a replay only if the first one was. It is
 * not a retry if that would turn the first one's refusal into an accept. */
static void judge_replay(const Evidence *evidence, Verdict *verdict)
{
    const bool would_accept = verdict->decision == DECISION_ACCEPT && !evidence->watchlisted &&
                              !evidence->screening_failed;
    verdict->retried = evidence->resend && !(would_accept && evidence->resend == RESEND_OF_OTHER);
    verdict->replay = verdict->retried ? evidence->resend == RESEND_OF_REPLAY : evidence->replay;
    if (verdict->replay)
        conclude(verdict, DECISION_REJECT, REASON_REPLAY);
}

Verdict decide(const Evidence *evidence, Policy policy)
{
    Verdict verdict = judge_audio(evidence, policy);
    if (verdict.scored)
        judge_replay(evidence, &verdict);
    if (evidence->unknown_id)
        conclude(&verdict, DECISION_INCONCLUSIVE, REASON_NOT_ENROLLED);
    if (evidence->watchlisted)
        conclude(&verdict, DECISION_REJECT, REASON_WATCHLIST);
    if (evidence->screening_failed && verdict.decision == DECISION_ACCEPT)
        conclude(&verdict, DECISION_INCONCLUSIVE, REASON_UNCERTAIN);
    if (evidence->locked && (!evidence->counted || verdict.decision == DECISION_ACCEPT))
        return (Verdict){.reason = REASON_LOCKED, .settled = true};
    return verdict;
}

const double PASSING_RATES[PASSING_RATE_COUNT] = {0.05,  0.02,   0.01,   0.005, 0.002,
                                                  0.001, 0.0005, 0.0002, 0.0001};

double decide_passing_rate(const Evidence *evidence, Policy policy)
{
    size_t passed = 0;
    for (; passed < PASSING_RATE_COUNT; passed++) {
        policy.false_accept_rate = PASSING_RATES[passed];
        if (decide(evidence, policy).decision != DECISION_ACCEPT)
            break;
    }
    return passed ? PASSING_RATES[passed - 1] : 0;
}

const char *decision_name(Decision decision)
{
    static const char *const names[] = {"inconclusive", "reject", "accept"};
    return names[decision];
}
