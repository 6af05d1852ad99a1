#include "server/calls/outcome.h"

#include <math.h>
#include <string.h>

static const Timbre__V1__Decision DECISIONS[] = {
    [DECISION_INCONCLUSIVE] = DECIDED(INCONCLUSIVE),
    [DECISION_REJECT] = DECIDED(REJECT),
    [DECISION_ACCEPT] = DECIDED(ACCEPT),
};

static const Timbre__V1__Reason REASONS[] = {
    [REASON_UNCERTAIN] = BECAUSE(UNCERTAIN),
    [REASON_MATCH] = BECAUSE(MATCH),
    [REASON_WATCHLIST] = BECAUSE(WATCHLIST),
    [REASON_REPLAY] = BECAUSE(REPLAY),
    [REASON_NOT_ENROLLED] = BECAUSE(NOT_ENROLLED),
    [REASON_LOCKED] = BECAUSE(LOCKED),
    [REASON_MISMATCH] = BECAUSE(MISMATCH),
    [REASON_TOO_LITTLE_SPEECH] = BECAUSE(TOO_LITTLE_SPEECH),
    [REASON_WRONG_FORMAT] = BECAUSE(WRONG_FORMAT),
    [REASON_TOO_NOISY] = BECAUSE(TOO_NOISY),
    [REASON_CLIPPED] = BECAUSE(CLIPPED),
    [REASON_TWO_VOICES] = BECAUSE(TWO_VOICES),
    [REASON_DIFFERENT_VOICE] = BECAUSE(DIFFERENT_VOICE),
    [REASON_STAFF_VOICE] = BECAUSE(STAFF_VOICE),
    [REASON_SHARED_SOUND] = BECAUSE(SHARED_SOUND),
};

static const char *const SENTENCES[] = {
    [BECAUSE(MATCH)] = "the voice matches the voiceprint",
    [BECAUSE(ENROLLED)] = "the voiceprint is stored",
    [BECAUSE(RANKED)] = "the enrolled speakers are ranked",
    [BECAUSE(REPLAY)] =
        ("the audio repeats a recording already heard for this speaker, at enrollment or in an "
         "accepted call; a live caller never does, so try another recording"),
    [BECAUSE(MISMATCH)] = "the voice does not match the voiceprint",
    [BECAUSE(UNCERTAIN)] = "the voice is neither close enough to accept nor far enough to reject",
    [BECAUSE(NOT_ENROLLED)] = "the id is not enrolled",
    [BECAUSE(LOCKED)] = "the identity is locked after too many attempts without an accept",
    [BECAUSE(WRONG_FORMAT)] = "the bytes are not audio in the declared encoding and rate",
    [BECAUSE(TOO_NOISY)] = "the audio is too noisy or distorted",
    [BECAUSE(CLIPPED)] = "the audio is clipped; lower its level",
    [BECAUSE(TWO_VOICES)] = "the audio holds more than one voice; send only the caller's leg",
    [BECAUSE(STAFF_VOICE)] = "too little of the audio can be told from the bank's own voices",
    [BECAUSE(DIFFERENT_VOICE)] = "the latest speech is not close enough to the enrolled voice",
    [BECAUSE(SHARED_SOUND)] =
        "the call sounds like the customer, but too much like other customers as well",
};

static const struct {
    Timbre__V1__RaisedBy code;
    const char *clause;
} RAISES[] = {
    [RAISED_BY_NOTHING] = {PB(RAISED_BY__RAISED_BY_NOTHING), ""},
    [RAISED_BY_ENROLLMENT] =
        {PB(RAISED_BY__RAISED_BY_UNFAMILIAR_ENROLLMENT),
         "; the threshold is raised because the enrollment was recorded in unusual conditions"},
    [RAISED_BY_COHORT] = {PB(RAISED_BY__RAISED_BY_COHORT),
                          "; the threshold is raised because the call resembles other customers "
                          "too, as a shared background sound or line can cause"},
    [RAISED_BY_FEW_CUSTOMERS] = {PB(RAISED_BY__RAISED_BY_FEW_CUSTOMERS),
                                 "; the threshold is raised because the customers' recordings seem "
                                 "to share a sound, and too few are enrolled to allow for it"},
};

Outcome outcome_of(Verdict verdict)
{
    return (Outcome){
        .decision = DECISIONS[verdict.decision],
        .reason = REASONS[verdict.reason],
        .scored = verdict.scored,
        .score = {verdict.score, verdict.threshold, verdict.log_likelihood_ratio, 0},
        .base_threshold = verdict.base_threshold,
        .raised_by = verdict.raised_by,
        .speech_seconds = verdict.speech_seconds,
        .missing_seconds = verdict.missing_seconds,
        .retried = verdict.retried,
    };
}

WireLabel outcome_reason(const Outcome *outcome)
{
    return wire_label(&timbre__v1__reason__descriptor, (int)outcome->reason);
}

static void append(Error *text, const char *first, const char *second)
{
    const size_t used = strlen(text->message);
    snprintf(text->message + used, sizeof text->message - used, "%s%s", first, second);
}

/* Two ids of any length fit. */
static void explain_flags(const Outcome *outcome, Error *text)
{
    if (outcome->different_voice)
        append(text, "; it is not the voice of the one that it replaces", "");
    for (size_t i = 0; i < outcome->same_voice_count && i < 2; i++)
        append(text, i ? ", " : "; the voice is also enrolled as ", outcome->same_voice[i]);
    if (outcome->same_voice_count > 2)
        append(text, " and others", "");
}

void outcome_explain(const Outcome *outcome, Error *text)
{
    Error reason;
    const char *listed =
        outcome->watchlist && outcome->watchlist->by_id ? "id's voiceprint" : "voice";
    if (outcome->reason == BECAUSE(WATCHLIST))
        error_format(&reason, "the %s matches the watchlist entry \"%s\"", listed,
                     outcome->watchlist->entry);
    else if (outcome->reason == BECAUSE(TOO_LITTLE_SPEECH))
        error_format(&reason, "the audio has %.1f s of speech, and %.1f s more are needed",
                     floor(outcome->speech_seconds * 10) / 10,
                     ceil(outcome->missing_seconds * 10) / 10);
    else if (outcome->watchlist)
        error_format(&reason, "%s, and the %s matches the watchlist entry \"%s\"",
                     SENTENCES[outcome->reason], listed, outcome->watchlist->entry);
    else
        error_format(&reason, "%s", SENTENCES[outcome->reason]);
    const bool rejected = outcome->decision == DECIDED(REJECT); /* whatever the threshold */
    error_format(text, "%s%s%s%s", reason.message,
                 rejected ? "" : RAISES[outcome->raised_by].clause, outcome->note ? "; " : "",
                 outcome->note ? outcome->note : "");
    explain_flags(outcome, text);
}

Timbre__V1__Result *outcome_message(const Outcome *outcome, Arena *arena, Error *error)
{
    Error sentence;
    outcome_explain(outcome, &sentence);
    Timbre__V1__Score score = score_message(outcome->score);
    const WatchlistHit *hit = outcome->watchlist;
    Timbre__V1__Score hit_score = score_message(hit ? hit->score : (AuditScore){0});
    const Timbre__V1__Result result = {
        MESSAGE(result),
        .decision = outcome->decision,
        .reason = outcome->reason,
        .message = sentence.message,
        .score = outcome->scored ? &score : NULL,
        .base_threshold = outcome->base_threshold,
        .threshold_raised_by = RAISES[outcome->raised_by].code,
        .speech_seconds = outcome->speech_seconds,
        .missing_seconds = outcome->missing_seconds,
        .audio_seconds = outcome->audio_seconds,
        .model = (char *)outcome->model,
        .watchlist_entry = hit ? (char *)hit->entry : NULL,
        .watchlist_score = hit && !hit->by_id ? &hit_score : NULL,
        .locked_until_ms = (uint64_t)outcome->locked_until_ms,
        .retried = outcome->retried,
        .outdated = outcome->outdated,
        .migrated = outcome->migrated,
        .n_candidates = outcome->candidate_count,
        .candidates = outcome->candidates,
        .n_same_voice = outcome->same_voice_count,
        .same_voice = outcome->same_voice,
        .customers_searched = (uint64_t)outcome->customers_searched,
        .different_voice = outcome->different_voice,
    };
    return message_copy(&result.base, arena, error);
}

bool outcome_row(const Outcome *outcome, Arena *arena, AuditEntry *entry, Error *error)
{
    WireLabel *labels = arena_take(arena, 2, sizeof *labels, error);
    Error *sentence = arena_take(arena, 1, sizeof *sentence, error);
    if (!labels || !sentence)
        return false;
    outcome_explain(outcome, sentence);
    labels[0] = wire_label(&timbre__v1__decision__descriptor, (int)outcome->decision);
    labels[1] = outcome_reason(outcome);
    entry->decision = labels[0].text;
    entry->reason = labels[1].text;
    entry->scored = outcome->scored;
    entry->score = outcome->score;
    entry->speech_seconds = outcome->speech_seconds;
    entry->audio_seconds = outcome->audio_seconds;
    entry->message = sentence->message;
    entry->passing_rate = outcome->passing_rate;
    entry->impostor_trials = (int64_t)outcome->impostors.trials;
    entry->impostor_accepts = (int64_t)outcome->impostors.accepted;
    entry->model = outcome->model;
    entry->detail = outcome->watchlist ? outcome->watchlist->entry : outcome->detail;
    return true;
}

AuditEntry watchlist_hit_row(const WatchlistHit *hit, const char *speaker)
{
    return (AuditEntry){.action = "watchlist_hit",
                        .speaker = speaker,
                        .reason = "watchlist",
                        .scored = !hit->by_id,
                        .score = hit->score,
                        .detail = hit->entry};
}
