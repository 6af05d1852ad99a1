/* From a look to a decision. The fraud checks run on a worker. Nothing of a look leaves the daemon
 * until the writer has confirmed the stored state, counted the attempt and audited the outcome. */
#include <string.h>

#include "server/operations/verification.h"
#include "server/store/answers.h"
#include "server/store/attempts.h"
#include "server/store/deployment.h"

bool verification_refuse_changed(Stream *stream, Error *error)
{
    return stream_refuse(stream, CONFLICT, error, "the speaker was enrolled anew during the call");
}

Outcome verification_locked_outcome(const SpeakerRecord *speaker)
{
    return (Outcome){.decision = DECIDED(INCONCLUSIVE),
                     .reason = BECAUSE(LOCKED),
                     .locked_until_ms = speaker->locked_until_ms};
}

/* Compares the call with the fingerprints stored since it last was. */
static bool check_replay(CallStream *call, Db *db, const SpeakerRecord *speaker, Error *error)
{
    Verification *verification = call->state;
    const int64_t after = verification->last_fingerprint;
    verification->last_fingerprint = speaker->last_fingerprint;
    return after == speaker->last_fingerprint ||
           hearing_find_replay(&call->hearing, db, speaker->id, after, &verification->replay,
                               error);
}

bool verification_review(Stream *stream, Db *db, Error *error)
{
    CallStream *call = (CallStream *)stream;
    Verification *verification = call->state;
    if (!hearing_find_replay(&call->hearing, db, call->speaker.text, 0,
                             &verification->earlier_replay, error))
        return false;
    fingerprinter_slide(call->hearing.fingerprinter);
    call->hearing.window_end += FINGERPRINT_WINDOW_SAMPLES;
    return true;
}

static AnswerKey answer_key(const CallStream *call)
{
    return (AnswerKey){call->speaker.text, call->stream.caller.credential.id, call->reference};
}

/* A call that has so far been the very audio of an answered one tells its sender nothing new, and
 * is a replay only if that one was. It is accepted as a retry only if that one was, too. */
static bool check_retry(CallStream *call, Db *db, bool *retry, Error *error)
{
    Verification *verification = call->state;
    Answer answer = {0};
    if (*call->reference &&
        !answer_find(db, answer_key(call), call->stream.service->config->fraud.retry_window_ms,
                     &answer, error))
        return false;
    const bool whole = answer.audio_hashes.size == verification->trail_bytes;
    const bool would_accept = verification->verdict.decision == DECISION_ACCEPT &&
                              !*verification->screening.entry && !verification->screening.blind &&
                              !(whole && answer.kind == ANSWER_REPLAY);
    *retry =
        answer.audio_hashes.size && answer.audio_hashes.size >= verification->trail_bytes &&
        memcmp(answer.audio_hashes.bytes, verification->trail, verification->trail_bytes) == 0 &&
        (!would_accept || answer.kind == ANSWER_ACCEPT);
    if (*retry)
        verification->replay = whole && answer.kind == ANSWER_REPLAY;
    return true;
}

static Outcome weigh(const CallStream *call)
{
    const Verification *verification = call->state;
    Outcome outcome = outcome_of(verification->verdict);
    outcome.score.false_accept_rate = verification->rate;
    if (!outcome.scored)
        return outcome;
    if (verification->replay && call->stream.caller.realm == REALM_REAL) {
        outcome.decision = DECIDED(REJECT);
        outcome.reason = BECAUSE(REPLAY);
    }
    outcome_screen(&outcome, &verification->screening);
    return outcome;
}

static bool record_abandoned(Stream *stream, Db *db, Error *error)
{
    const CallStream *call = (CallStream *)stream;
    const AuditEntry entry = {.action = call->purpose->action,
                              .reference = call->reference,
                              .speaker = call->speaker.text,
                              .decision = "inconclusive",
                              .reason = "abandoned",
                              .scored = call->outcome.scored,
                              .score = call->outcome.score,
                              .speech_seconds = call->outcome.speech_seconds,
                              .model = model_hash(call->hearing.ears[0].model->model)};
    return stream_audit(stream, db, entry, error);
}

static bool migrate(CallStream *call, Db *db, SpeakerRecord *speaker, Error *error)
{
    const Verification *verification = call->state;
    if (!verification->successor) {
        call->outcome.note = verification->migrates ? verification->note.message : NULL;
        return true;
    }
    Span stored;
    stored.bytes = voiceprint_bytes(verification->successor, &stored.size);
    const AuditEntry entry = {.action = "migrate",
                              .reference = call->reference,
                              .speaker = speaker->id,
                              .model = model_hash(call->hearing.ears[1].model->model),
                              .detail = speaker->model};
    speaker->model = entry.model;
    speaker->speech_seconds = voiceprint_speech_seconds(verification->successor);
    speaker->recordings = 1;
    call->outcome.migrated = db->sql.must_scrub = true;
    call->outcome.note = "the speaker is now on the current model";
    cache_forget(call->stream.service->cache, speaker->id);
    return speaker_save(db, speaker, stored, error) &&
           stream_audit(&call->stream, db, entry, error);
}

static bool record_first_answer(CallStream *call, Db *db, SpeakerRecord *speaker, Error *error)
{
    const Verification *verification = call->state;
    if (call->outcome.decision == DECIDED(ACCEPT)) {
        speaker->locked_until_ms = 0;
        if (!attempt_accept(db, speaker->id, error) ||
            !hearing_store_fingerprint(&call->hearing, db, speaker, verification->successor != NULL,
                                       error) ||
            !migrate(call, db, speaker, error))
            return false;
    }
    const Answer answer = {{verification->trail, verification->trail_bytes},
                           call->outcome.decision == DECIDED(ACCEPT) ? ANSWER_ACCEPT
                           : verification->replay                    ? ANSWER_REPLAY
                                                                     : ANSWER_OTHER};
    return !*call->reference || !call->outcome.scored || speaker->locked_until_ms ||
           call->outcome.migrated || answer_record(db, answer_key(call), answer, error);
}

/* Even silence at a look tells a caller that it was not accepted, so the attempt counts from its
 * first scored look, whether or not the caller stays for the answer. */
static bool count_attempt(CallStream *call, Db *db, SpeakerRecord *speaker, Error *error)
{
    Verification *verification = call->state;
    if (verification->counted || !call->outcome.scored || call->outcome.decision == DECIDED(ACCEPT))
        return true;
    verification->counted = true;
    call->stream.parting = record_abandoned;
    return attempt_count(db, speaker, &call->stream.service->config->lockout, verification->attempt,
                         error);
}

/* A lock stops attempts that have yet to be counted, and accepts of any but the one that set it. */
static bool is_locked_out(const CallStream *call, const SpeakerRecord *speaker)
{
    const Verification *verification = call->state;
    return speaker->locked_until_ms && speaker->locking_attempt != verification->attempt &&
           (!verification->counted || call->outcome.decision == DECIDED(ACCEPT));
}

static bool decide(CallStream *call, Db *db, SpeakerRecord *speaker, const Deployment *deployment,
                   Error *error)
{
    const Verification *verification = call->state;
    bool retry = false;
    if (verification->verdict.scored &&
        (!check_replay(call, db, speaker, error) || !check_retry(call, db, &retry, error)))
        return false;
    call->outcome = weigh(call);
    if (is_locked_out(call, speaker)) {
        call->outcome = verification_locked_outcome(speaker);
        return call_stream_conclude(&call->stream, db, error);
    }
    if (!retry && !count_attempt(call, db, speaker, error))
        return false;
    if (!verification->verdict.settled && call->outcome.decision != DECIDED(REJECT))
        return true;
    if (!retry && !record_first_answer(call, db, speaker, error))
        return false;
    call->outcome.retried = retry;
    call->outcome.detail = retry ? "retry" : NULL;
    call->outcome.locked_until_ms = speaker->locked_until_ms;
    call->outcome.outdated = strcmp(speaker->model, deployment->model) != 0;
    return call_stream_conclude(&call->stream, db, error);
}

bool verification_record(Stream *stream, Db *db, Error *error)
{
    CallStream *call = (CallStream *)stream;
    const Verification *verification = call->state;
    SpeakerRecord speaker;
    Deployment deployment;
    if (!speaker_read(db, call->speaker.text, &speaker, error) ||
        !stream_check_enrolled(stream, db, &speaker, error) ||
        !deployment_read(db, &deployment, error))
        return false;
    if (speaker.revision != verification->revision)
        return verification_refuse_changed(stream, error);
    if (verification->verdict.scored &&
        deployment.watchlist_version != verification->screening.version)
        return stream_continue(stream, LANE_URGENT, verification_assess);
    return decide(call, db, &speaker, &deployment, error);
}

bool verification_assess(Stream *stream, Db *db, Error *error)
{
    CallStream *call = (CallStream *)stream;
    Verification *verification = call->state;
    SpeakerRecord speaker;
    verification->replay = verification->earlier_replay;
    verification->last_fingerprint = 0;
    if (!screen_check(stream->service->screen, db, &call->hearing,
                      cached_voiceprint(verification->claimed), verification->verdict.settled,
                      &verification->screening, error) ||
        !speaker_read(db, call->speaker.text, &speaker, error) ||
        !check_replay(call, db, &speaker, error))
        return false;
    const bool has_news = verification->verdict.settled || !verification->counted ||
                          weigh(call).decision == DECIDED(REJECT);
    return !has_news || stream_continue(stream, LANE_WRITE, verification_record);
}
