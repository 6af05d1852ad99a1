/* From a look to a decision. Nothing of a look leaves the daemon until the writer has confirmed the
 * stored state, counted the attempt and audited the outcome. */
#include <string.h>

#include "models/decision/decide.h"
#include "server/calls/failed_voices.h"
#include "server/operations/verification.h"
#include "server/store/attempts.h"
#include "server/store/deployment.h"

bool verification_refuse_changed(Stream *stream, Error *error)
{
    return stream_refuse(stream, CONFLICT, error, "the speaker was enrolled anew during the call");
}

/* Without the verify right, a caller may only move speakers. */
bool verification_refuse_current(Stream *stream, Error *error)
{
    return (stream->caller.credential.rights & RIGHT_VERIFY) ||
           stream_refuse(stream, CONFLICT, error, "the speaker is already on the current model");
}

static Policy policy_of(const CallStream *call)
{
    const Verification *verification = call->state;
    return call_policy(call->analysis.primary->call, QUESTION_VERIFY, verification->rate);
}

Verdict verification_decide(const CallStream *call)
{
    return decide(&((const Verification *)call->state)->evidence, policy_of(call));
}

/* Sets `*again` if what repeats may be a greeting, and the comparison must be made once more. */
static bool find_replay(CallStream *call, bool *again, Error *error)
{
    Verification *verification = call->state;
    ReplayCheck *check = &verification->replay;
    const bool known = check->found;
    *again = false;
    return replay_compare(check, &call->analysis, error) &&
           (known || !check->found ||
            replay_explain(check, &call->analysis, call->analysis.primary,
                           cached_voiceprint(verification->claimed), again, error));
}

static bool slide_window(Stream *stream, Error *error)
{
    CallStream *call = (CallStream *)stream;
    bool again;
    if (!find_replay(call, &again, error))
        return false;
    if (again)
        return stream_continue(stream, LANE_BULK, verification_review);
    analysis_slide(&call->analysis);
    return true;
}

bool verification_review(Stream *stream, Db *db, Error *error)
{
    CallStream *call = (CallStream *)stream;
    return replay_load(&((Verification *)call->state)->replay, &call->analysis, db,
                       call->speaker.text, error) &&
           stream_compute(stream, LANE_BULK, slide_window);
}

static void report_replay(CallStream *call)
{
    Verification *verification = call->state;
    verification->evidence.replay = verification->replay.found || (verification->replay.found_own &&
                                                                   !verification->follows_accept);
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
    const Model *model = verification->migration->model->model;
    const AuditEntry entry = {.action = "migrate",
                              .reference = call->reference,
                              .speaker = speaker->id,
                              .model = model_hash(model),
                              .detail = speaker->model};
    speaker->recordings = 1;
    call->outcome.migrated = db->sql.must_scrub = true;
    call->outcome.note = MIGRATED_NOTE;
    cache_forget(call->stream.service->cache, speaker->id);
    return voice_index_save(db, speaker, model, verification->successor, error) &&
           stream_audit(&call->stream, db, entry, error);
}

/* A call that follows its own accept leaves the first answer on record, so the window is not
 * renewed. */
static bool record_first_answer(CallStream *call, Db *db, SpeakerRecord *speaker, bool replay,
                                Error *error)
{
    Verification *verification = call->state;
    if (call->outcome.decision == DECIDED(ACCEPT)) {
        speaker->locked_until_ms = 0;
        const bool remembers = !verification->follows_accept || verification->successor;
        verification->replay.own_slot = 0;
        if (!attempt_accept(db, speaker->id, error) ||
            (remembers && !replay_remember(&verification->replay, &call->analysis, db, speaker,
                                           verification->successor != NULL, error)) ||
            !migrate(call, db, speaker, error))
            return false;
    }
    return !call->outcome.scored || speaker->locked_until_ms ||
           (verification->follows_accept && !call->outcome.migrated) ||
           resend_record(call, db, replay, error);
}

/* Even silence at a look tells a caller that it was not accepted, so the attempt counts from its
 * first scored look, whether or not the caller stays for the answer. */
static bool count_attempt(CallStream *call, Db *db, SpeakerRecord *speaker, Error *error)
{
    Verification *verification = call->state;
    if (verification->counted || verification->follows_accept || !call->outcome.scored ||
        call->outcome.decision == DECIDED(ACCEPT))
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
    screening_note_speaker(&verification->screening, speaker);
    verification->evidence.watchlisted = *verification->screening.hit.entry;
    const Verdict verdict = verification_decide(call);
    call->outcome = outcome_of(verdict);
    call->outcome.score.false_accept_rate = verification->rate;
    screening_explain(&verification->screening, &call->outcome);
    const bool is_new = !verdict.retried && verdict.reason != REASON_LOCKED;
    if ((is_new && !count_attempt(call, db, speaker, error)) ||
        (!verification->follows_accept &&
         !failed_voice_note(call, verdict, &call->speaker, 1, error)))
        return false;
    if (!verdict.settled)
        return true;
    if (is_new && !record_first_answer(call, db, speaker, verdict.replay, error))
        return false;
    if (verification->repeats_migration && verdict.decision == DECISION_ACCEPT &&
        !resend_restore_migration(call, db, error))
        return false;
    call->outcome.passing_rate = decide_passing_rate(&verification->evidence, policy_of(call));
    call->outcome.detail = verdict.retried ? "retry" : NULL;
    call->outcome.locked_until_ms = speaker->locked_until_ms;
    call->outcome.outdated = strcmp(speaker->model, deployment->model) != 0;
    return call_stream_conclude(&call->stream, db, error);
}

static bool record(Stream *stream, Db *db, Error *error)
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
    const bool scored = evidence_is_scorable(&verification->evidence);
    if (scored && !resend_recognise(call, db, error))
        return false;
    if (!verification->migration && !verification->repeats_migration &&
        !verification_refuse_current(stream, error))
        return false;
    if (!scored)
        return record_look(call, db, &speaker, &deployment, error);
    if (!screening_is_current(&verification->screening, &deployment))
        return verification_check(stream);
    /* A parallel call may have stored a fingerprint since the check. */
    if (!replay_load_new(&verification->replay, &call->analysis, db, &speaker, error) ||
        !replay_compare(&verification->replay, &call->analysis, error))
        return false;
    report_replay(call);
    return record_look(call, db, &speaker, &deployment, error);
}

static void record_ahead(const Stream *stream, Db *db)
{
    const char *id = ((const CallStream *)stream)->speaker.text;
    deployment_read_ahead(db);
    speaker_read_ahead(db, id);
    resend_find_ahead(stream, db, id);
}

bool verification_record(Stream *stream)
{
    const CallStream *call = (CallStream *)stream;
    const Verification *verification = call->state;
    stream_record(stream, call->speaker.text, record);
    stream->next.read_ahead = record_ahead;
    if (verification->successor) /* saving a voiceprint needs its tenant's lock */
        scope_add_speaker(&stream->next.scope, speaker_id(stream->caller.tenant, "").text);
    return true;
}

static bool compare(Stream *stream, Error *error)
{
    CallStream *call = (CallStream *)stream;
    Verification *verification = call->state;
    if (!find_replay(call, &verification->looks_again, error))
        return false;
    if (verification->looks_again)
        return call->purpose->look(stream, error);
    if (!screening_compare(&verification->screening, stream->service, &call->analysis,
                           verification->settled ? SCREEN_LAST : SCREEN_PRIMARY, error))
        return false;
    report_replay(call);
    screening_report(&verification->screening, &verification->evidence);
    return (verification->counted && !verification_decide(call).settled) ||
           verification_record(stream);
}

static bool check(Stream *stream, Db *db, Error *error)
{
    CallStream *call = (CallStream *)stream;
    Verification *verification = call->state;
    return screening_load(&verification->screening, stream, db, error) &&
           replay_load(&verification->replay, &call->analysis, db, call->speaker.text, error) &&
           stream_compute(stream, LANE_URGENT, compare);
}

static void check_ahead(const Stream *stream, Db *db)
{
    const CallStream *call = (const CallStream *)stream;
    deployment_read_ahead(db);
    if (call->analysis.fingerprinter)
        fingerprints_read_ahead(db, call->speaker.text);
}

bool verification_check(Stream *stream)
{
    stream->next = (Step){LANE_URGENT, .store = check, .read_ahead = check_ahead};
    return true;
}
