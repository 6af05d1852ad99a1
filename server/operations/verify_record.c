/* From a look to a decision. Nothing of a look leaves the daemon until the writer has confirmed the
 * stored state, counted the attempt and audited the outcome. */
#include <string.h>

#include "models/decision/decide.h"
#include "server/operations/verification.h"
#include "server/store/answers.h"
#include "server/store/attempts.h"
#include "server/store/deployment.h"

bool verification_refuse_changed(Stream *stream, Error *error)
{
    return stream_refuse(stream, CONFLICT, error, "the speaker was enrolled anew during the call");
}

Verdict verification_decide(const CallStream *call)
{
    const Verification *verification = call->state;
    return decide(&verification->evidence,
                  call_policy(call->analysis.primary->call, QUESTION_VERIFY, verification->rate));
}

static bool slide_window(Stream *stream, Error *error)
{
    CallStream *call = (CallStream *)stream;
    if (!replay_compare(&((Verification *)call->state)->earlier, &call->analysis, error))
        return false;
    fingerprinter_slide(call->analysis.fingerprinter);
    call->analysis.window_end += FINGERPRINT_WINDOW_SAMPLES;
    return true;
}

bool verification_review(Stream *stream, Db *db, Error *error)
{
    CallStream *call = (CallStream *)stream;
    SpeakerRecord speaker;
    return speaker_read(db, call->speaker.text, &speaker, error) &&
           replay_load(&((Verification *)call->state)->earlier, &call->analysis, db, &speaker, true,
                       error) &&
           stream_compute(stream, LANE_BULK, slide_window);
}

/* A load test plays the same recordings again and again, so its replays do not count. */
static bool compare_fingerprints(CallStream *call, Error *error)
{
    Verification *verification = call->state;
    if (!replay_compare(&verification->replay, &call->analysis, error))
        return false;
    verification->evidence.replay =
        verification->replay.found && call->stream.caller.realm == REALM_REAL;
    return true;
}

static AnswerKey answer_key(const CallStream *call)
{
    return (AnswerKey){call->speaker.text, call->stream.caller.credential.id, call->reference};
}

static bool find_resend(CallStream *call, Db *db, Error *error)
{
    Verification *verification = call->state;
    Answer answer = {0};
    if (*call->reference &&
        !answer_find(db, answer_key(call), call->stream.service->config->fraud.retry_window_ms,
                     &answer, error))
        return false;
    const Span ours = writer_span(&verification->audio_hashes), theirs = answer.audio_hashes;
    if (theirs.size && theirs.size >= ours.size && memcmp(theirs.bytes, ours.bytes, ours.size) == 0)
        verification->evidence.resend = answer.kind == ANSWER_ACCEPT ? RESEND_OF_ACCEPT
                                        : answer.kind == ANSWER_REPLAY && theirs.size == ours.size
                                            ? RESEND_OF_REPLAY
                                            : RESEND_OF_OTHER;
    return true;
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
                              .model = model_hash(call->analysis.primary->model->model)};
    return stream_audit(stream, db, entry, error);
}

static bool migrate(CallStream *call, Db *db, SpeakerRecord *speaker, Error *error)
{
    const Verification *verification = call->state;
    if (!verification->successor) {
        call->outcome.note = verification->migration ? verification->note.message : NULL;
        return true;
    }
    Span stored;
    stored.bytes = voiceprint_bytes(verification->successor, &stored.size);
    const AuditEntry entry = {.action = "migrate",
                              .reference = call->reference,
                              .speaker = speaker->id,
                              .model = model_hash(verification->migration->model->model),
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

static bool record_first_answer(CallStream *call, Db *db, SpeakerRecord *speaker, bool replay,
                                Error *error)
{
    const Verification *verification = call->state;
    if (call->outcome.decision == DECIDED(ACCEPT)) {
        speaker->locked_until_ms = 0;
        if (!attempt_accept(db, speaker->id, error) ||
            !replay_remember(&call->analysis, db, speaker, verification->successor != NULL,
                             error) ||
            !migrate(call, db, speaker, error))
            return false;
    }
    const Answer answer = {writer_span(&verification->audio_hashes),
                           call->outcome.decision == DECIDED(ACCEPT) ? ANSWER_ACCEPT
                           : replay                                  ? ANSWER_REPLAY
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
    call->stream.on_abandon = record_abandoned;
    return attempt_count(db, speaker, &call->stream.service->config->lockout, verification->attempt,
                         error);
}

static bool record_look(CallStream *call, Db *db, SpeakerRecord *speaker,
                        const Deployment *deployment, Error *error)
{
    Verification *verification = call->state;
    verification->evidence.counted = verification->counted;
    verification->evidence.locked =
        speaker->locked_until_ms && speaker->locking_attempt != verification->attempt;
    const Verdict verdict = verification_decide(call);
    call->outcome = outcome_of(verdict);
    call->outcome.score.false_accept_rate = verification->rate;
    screening_explain(&verification->screening, &call->outcome);
    const bool is_new = !verdict.retried && verdict.reason != REASON_LOCKED;
    if (is_new && !count_attempt(call, db, speaker, error))
        return false;
    if (!verdict.settled)
        return true;
    if (is_new && !record_first_answer(call, db, speaker, verdict.replay, error))
        return false;
    call->outcome.detail = verdict.retried ? "retry" : NULL;
    call->outcome.locked_until_ms = speaker->locked_until_ms;
    call->outcome.outdated = strcmp(speaker->model, deployment->model) != 0;
    return call_stream_conclude(&call->stream, db, error);
}

bool verification_record(Stream *stream, Db *db, Error *error)
{
    CallStream *call = (CallStream *)stream;
    Verification *verification = call->state;
    SpeakerRecord speaker;
    Deployment deployment;
    if (!speaker_read(db, call->speaker.text, &speaker, error) ||
        !stream_check_enrolled(stream, db, &speaker, error) ||
        !deployment_read(db, &deployment, error))
        return false;
    if (speaker.revision != verification->revision)
        return verification_refuse_changed(stream, error);
    if (!evidence_is_scorable(&verification->evidence))
        return record_look(call, db, &speaker, &deployment, error);
    if (deployment.list_versions[LIST_WATCHLIST] != verification->screening.list->version)
        return stream_continue(stream, LANE_URGENT, verification_check);
    /* A parallel call may have stored a fingerprint since the check. */
    return replay_load(&verification->replay, &call->analysis, db, &speaker, false, error) &&
           compare_fingerprints(call, error) && find_resend(call, db, error) &&
           record_look(call, db, &speaker, &deployment, error);
}

static bool compare(Stream *stream, Error *error)
{
    CallStream *call = (CallStream *)stream;
    Verification *verification = call->state;
    if (!screening_compare(&verification->screening, stream->service, &call->analysis,
                           cached_voiceprint(verification->claimed), verification->settled,
                           error) ||
        !compare_fingerprints(call, error))
        return false;
    screening_report(&verification->screening, &verification->evidence);
    const bool has_news = !verification->counted || verification_decide(call).settled;
    return !has_news || stream_continue(stream, LANE_WRITE, verification_record);
}

bool verification_check(Stream *stream, Db *db, Error *error)
{
    CallStream *call = (CallStream *)stream;
    Verification *verification = call->state;
    SpeakerRecord speaker;
    verification->replay.found = verification->earlier.found;
    return screening_load(&verification->screening, stream, db, error) &&
           speaker_read(db, call->speaker.text, &speaker, error) &&
           replay_load(&verification->replay, &call->analysis, db, &speaker, true, error) &&
           stream_compute(stream, LANE_URGENT, compare);
}
