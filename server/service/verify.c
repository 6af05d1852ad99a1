/* Verification. Each look is judged on a worker, from what is in memory. Nothing of it leaves the
 * daemon until the writer has confirmed the stored state, counted the attempt and audited it. */
#include <string.h>

#include "models/base/memory.h"
#include "server/service/operations.h"
#include "server/store/attempts.h"
#include "server/store/deployment.h"

#define MIGRATION_FALSE_ACCEPT_RATE 0.001

enum {
    MAX_LOOKS = 16 /* more than the engine takes */
};

typedef struct {
    Cached *claimed;
    int64_t revision;
    double rate;
    int64_t attempt; /* tells this one from parallel ones */
    bool counted;
    bool migrates;

    /* At the latest look. */
    Verdict verdict;
    Screening screening;
    bool replay;
    int64_t last_fingerprint; /* that it was compared with */
    uint8_t trail[MAX_LOOKS * CRYPTO_HASH_BYTES];
    size_t trail_bytes;
    Voiceprint *successor; /* under the current model */
    Error note;
} Verification;

static bool assess(Stream *stream, Db *db, Error *error);

static void clear(void *state)
{
    Verification *verification = state;
    cached_release(verification->claimed);
    voiceprint_free(verification->successor);
}

static bool choose_rate(CallStream *call, const Model *model, Error *error)
{
    Stream *stream = &call->stream;
    const Timbre__V1__Verify *request = stream->parcel.request->verify;
    double rate = stream->service->config->policy.false_accept_rate;
    if (request->policy_case) {
        if (!(request->false_accept_rate > 0 && request->false_accept_rate <= rate))
            return stream_refuse(
                stream, INVALID, error,
                "the false-accept rate must be above 0 and at most the daemon's %g%%", 100 * rate);
        rate = request->false_accept_rate;
    }
    if (request->migrate)
        rate = MIN(rate, MIGRATION_FALSE_ACCEPT_RATE);
    if (rate < model_strictest_rate(model))
        return stream_refuse(stream, INVALID, error,
                             "the model's calibration cannot hold a false-accept rate of %g%%; its "
                             "strictest is %g%%",
                             100 * rate, 100 * model_strictest_rate(model));
    ((Verification *)call->state)->rate = MIN(rate, model_laxest_rate(model));
    return true;
}

static bool refuse_changed(Stream *stream, Error *error)
{
    return stream_refuse(stream, CONFLICT, error, "the speaker was enrolled anew during the call");
}

static bool listen_for(CallStream *call, Db *db, const SpeakerRecord *speaker, SharedModel *model,
                       Error *error)
{
    Verification *verification = call->state;
    Service *service = call->stream.service;
    const Timbre__V1__Verify *request = call->stream.parcel.request->verify;
    if (!choose_rate(call, model->model, error) ||
        !cache_get(service->cache, db, speaker, model, CACHE_CLAIM, &verification->claimed, error))
        return false;
    if (!verification->claimed)
        return refuse_changed(&call->stream, error);
    const Voiceprint *claim = cached_voiceprint(verification->claimed);
    const CallOptions options = {.claims = &claim,
                                 .claim_count = 1,
                                 .will_match = true,
                                 .live = !request->decide_at_end && !request->migrate};
    char terms[128]; /* a retry must ask the same question */
    snprintf(terms, sizeof terms, "%s %a %d %d", model->digest, verification->rate, options.live,
             request->migrate);
    return hearing_add(&call->hearing, shared_model_keep(model), &options, error) &&
           (!*request->reference || hearing_start_hash(&call->hearing, terms, error)) &&
           (!service->gate ||
            (call->hearing.fingerprinter = fingerprinter_new(service->gate, error)));
}

static bool listen_for_successor(CallStream *call, Db *db, const SpeakerRecord *speaker,
                                 Error *error)
{
    Verification *verification = call->state;
    Deployment deployment;
    if (!call->stream.parcel.request->verify->migrate)
        return true;
    if (!deployment_read(db, &deployment, error))
        return false;
    verification->migrates = strcmp(deployment.model, speaker->model) != 0;
    return !verification->migrates ||
           hearing_add(&call->hearing,
                       catalog_get(call->stream.service->catalog, db, deployment.model, error),
                       &(CallOptions){.will_enroll = true, .will_match = true}, error);
}

static Outcome locked_outcome(const SpeakerRecord *speaker)
{
    return (Outcome){.decision = DECIDED(INCONCLUSIVE),
                     .reason = BECAUSE(LOCKED),
                     .locked_until_ms = speaker->locked_until_ms};
}

static bool prepare(Stream *stream, Db *db, Error *error)
{
    CallStream *call = (CallStream *)stream;
    Verification *verification = call->state;
    const Timbre__V1__Verify *request = stream->parcel.request->verify;
    SpeakerRecord speaker;
    if (!stream_check_name(stream, "the reference", request->reference, false, error) ||
        !stream_read_speaker(stream, db, request->id, &speaker, error) ||
        !stream_check_enrolled(stream, db, &speaker, error))
        return false;
    call->speaker = speaker_id(stream->caller.realm, request->id);
    call->reference = request->reference;
    verification->revision = speaker.revision;
    if (speaker.locked_until_ms) {
        call->outcome = locked_outcome(&speaker);
        return stream_continue(stream, LANE_WRITE, call_stream_conclude);
    }
    SharedModel *model = catalog_get(stream->service->catalog, db, speaker.model, error);
    const bool listening = model && listen_for(call, db, &speaker, model, error);
    shared_model_release(model);
    return listening && listen_for_successor(call, db, &speaker, error) &&
           screen_listen(stream->service->screen, db, &call->hearing, error) &&
           crypto_unique(&verification->attempt, error);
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

static AnswerKey answer_key(const CallStream *call)
{
    return (AnswerKey){call->speaker.text, call->stream.caller.credential.id, call->reference};
}

/* A call that has so far been the very audio of an answered one tells its sender nothing new, and
 * is a replay only if that one was. */
static bool check_retry(CallStream *call, Db *db, bool *retry, Error *error)
{
    Verification *verification = call->state;
    Answer answer = {0};
    if (*call->reference &&
        !answer_find(db, answer_key(call), call->stream.service->config->fraud.retry_window_ms,
                     &answer, error))
        return false;
    *retry = answer.trail.size && answer.trail.size >= verification->trail_bytes &&
             memcmp(answer.trail.bytes, verification->trail, verification->trail_bytes) == 0;
    if (*retry)
        verification->replay = answer.replay && answer.trail.size == verification->trail_bytes;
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
    const Answer answer = {{verification->trail, verification->trail_bytes}, verification->replay};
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
        call->outcome = locked_outcome(speaker);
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

static bool record(Stream *stream, Db *db, Error *error)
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
        return refuse_changed(stream, error);
    if (verification->verdict.scored &&
        deployment.watchlist_version != verification->screening.version)
        return stream_continue(stream, LANE_URGENT, assess);
    return decide(call, db, &speaker, &deployment, error);
}

static bool assess(Stream *stream, Db *db, Error *error)
{
    CallStream *call = (CallStream *)stream;
    Verification *verification = call->state;
    SpeakerRecord speaker;
    verification->replay = false;
    verification->last_fingerprint = 0;
    if (!screen_check(stream->service->screen, db, &call->hearing,
                      cached_voiceprint(verification->claimed), verification->verdict.settled,
                      &verification->screening, error) ||
        !speaker_read(db, call->speaker.text, &speaker, error) ||
        !check_replay(call, db, &speaker, error))
        return false;
    const bool has_news = verification->verdict.settled || !verification->counted ||
                          weigh(call).decision == DECIDED(REJECT);
    return !has_news || stream_continue(stream, LANE_WRITE, record);
}

static bool make_successor(CallStream *call, Error *error)
{
    Verification *verification = call->state;
    Verdict verdict;
    if (!verification->migrates || verification->verdict.decision != DECISION_ACCEPT)
        return true;
    if (!call_enroll(call->hearing.ears[1].call, NULL, &verification->successor, &verdict, error))
        return false;
    const Outcome refusal = outcome_of(verdict);
    if (verdict.reason == REASON_TOO_LITTLE_SPEECH)
        error_format(&verification->note, "moving to the current model needs %.1f s more speech",
                     verdict.missing_seconds);
    else
        error_format(&verification->note,
                     "the audio will not do for moving to the current model (%s)",
                     outcome_reason(&refusal).text);
    return true;
}

static bool extend_trail(CallStream *call, Error *error)
{
    Verification *verification = call->state;
    if (!call->hearing.hash)
        return true;
    uint8_t *hash = verification->trail + verification->trail_bytes;
    verification->trail_bytes += CRYPTO_HASH_BYTES;
    return hearing_hash(&call->hearing, hash, error);
}

static bool judge(Stream *stream, Db *db, Error *error)
{
    CallStream *call = (CallStream *)stream;
    Verification *verification = call->state;
    Verdict *verdict = &verification->verdict;
    *verdict = call_verdict(call->hearing.ears[0].call, 0, verification->rate);
    if (verdict->decision == DECISION_ACCEPT && !call->last_look &&
        hearing_others_speech_seconds(&call->hearing) < VERIFY_SPEECH_SECONDS) {
        /* An older watchlist entry's model has yet to hear enough. */
        verdict->decision = DECISION_INCONCLUSIVE;
        verdict->reason = REASON_UNCERTAIN;
        verdict->settled = false;
    }
    if (verdict->settled && !call->last_look)
        hearing_finish_others(&call->hearing);
    if (!extend_trail(call, error) || !make_successor(call, error))
        return false;
    if (verdict->scored)
        return assess(stream, db, error);
    return !verdict->settled || stream_continue(stream, LANE_WRITE, record);
}

const Purpose VERIFY_PURPOSE = {
    PURPOSE_VERIFY, "verify", VERIFY_SPEECH_SECONDS, sizeof(Verification), prepare, judge, clear,
};
