/* Verification: the claim, and what the engine says at each look. verify_record.c decides. */
#include <string.h>

#include "common/base/memory.h"
#include "server/calls/failed_voices.h"
#include "server/operations/operations.h"
#include "server/operations/verification.h"
#include "server/store/deployment.h"
#include "server/store/models.h"

static void clear(void *state)
{
    Verification *verification = state;
    cached_release(verification->claimed);
    voiceprint_free(verification->successor);
    screening_clear(&verification->screening);
    free(verification->audio_hashes.bytes);
}

static bool set_rate(CallStream *call, const Model *model, Error *error)
{
    const Timbre__V1__Verify *request = call->stream.request->verify;
    double rate;
    const bool chosen =
        choose_rate(call->stream.service->config, call->stream.caller.policy,
                    request->policy_case ? &request->false_accept_rate : NULL, &rate, error);
    if (request->migrate)
        rate = MIN(rate, STRICT_FALSE_ACCEPT_RATE);
    if (!chosen || !check_rate(model, rate, error)) {
        call->stream.code = CODE(INVALID);
        return false;
    }
    ((Verification *)call->state)->rate = MIN(rate, model_laxest_rate(model));
    return true;
}

static bool listen_for(CallStream *call, Db *db, const SpeakerRecord *speaker, SharedModel *model,
                       Error *error)
{
    Verification *verification = call->state;
    Service *service = call->stream.service;
    const Timbre__V1__Verify *request = call->stream.request->verify;
    if (!set_rate(call, model->model, error) ||
        !cache_get(service->cache, db, speaker, model, CACHE_CLAIM, &verification->claimed, error))
        return false;
    if (!verification->claimed)
        return verification_refuse_changed(&call->stream, error);
    const Voiceprint *claim = cached_voiceprint(verification->claimed);
    const CallOptions options = {.claims = &claim,
                                 .claim_count = 1,
                                 .will_match = true,
                                 .live = verification_is_live(call),
                                 .keeps_voice = failed_voices_are_kept(&call->stream)};
    call->analysis.window_end = service->config->fraud.replay ? FINGERPRINT_WINDOW_SAMPLES : 0;
    snprintf(verification->terms, sizeof verification->terms, "%s %a %d %d", model->digest,
             verification->rate, options.live, request->migrate);
    return analysis_add(&call->analysis, db, shared_model_keep(model), &options, error) &&
           (!*request->reference || analysis_start_hash(&call->analysis, speaker->id, error)) &&
           analysis_start_fingerprint(&call->analysis, service->config->fraud.replay, error);
}

static bool listen_for_successor(CallStream *call, Db *db, const SpeakerRecord *speaker,
                                 const Answer *answer, Error *error)
{
    Verification *verification = call->state;
    Deployment deployment;
    if (!call->stream.request->verify->migrate)
        return true;
    if (!deployment_read(db, &deployment, error))
        return false;
    if (strcmp(deployment.model, speaker->model) == 0)
        return answer->kind == ANSWER_MIGRATED || verification_refuse_current(&call->stream, error);
    verification->migration =
        analysis_add(&call->analysis, db,
                     model_registry_get(call->stream.service->models, db, deployment.model, error),
                     &(CallOptions){.will_enroll = true, .will_match = true}, error);
    return verification->migration != NULL;
}

/* The request has yet to be checked, and a name that is cut short may not be valid text. */
static void prepare_ahead(const Stream *stream, Db *db)
{
    const Timbre__V1__Verify *request = stream->request->verify;
    if (strlen(request->id) > WIRE_MAX_NAME_BYTES)
        return;
    const SpeakerId id = speaker_id(stream->caller.tenant, request->id);
    deployment_read_ahead(db);
    speaker_read_ahead(db, id.text);
    resend_find_ahead(stream, db, id.text);
    models_list_ahead(db);
    speakers_version_ahead(db, stream->caller.tenant);
}

static bool prepare(Stream *stream, Db *db, Error *error)
{
    CallStream *call = (CallStream *)stream;
    Verification *verification = call->state;
    const Timbre__V1__Verify *request = stream->request->verify;
    SpeakerRecord speaker;
    if (!stream_check_name(stream, "the reference", request->reference, false, error) ||
        !stream_read_speaker(stream, db, request->id, &speaker, error))
        return false;
    call->speaker = speaker_id(stream->caller.tenant, request->id);
    call->reference = request->reference;
    call->analysis.claimed_id = request->id;
    verification->revision = speaker.revision;
    verification->locked_until_ms = speaker.locked_until_ms;
    if (speaker.locked_until_ms || !speaker.revision)
        return refused_prepare(call, db, error);
    Answer answer;
    if (!resend_find(call, db, &answer, error))
        return false;
    verification->replay.own_slot = answer.fingerprint;
    SharedModel *model = model_registry_get(stream->service->models, db, speaker.model, error);
    const bool listening = model && listen_for(call, db, &speaker, model, error);
    shared_model_release(model);
    return listening && listen_for_successor(call, db, &speaker, &answer, error) &&
           screening_start(&verification->screening, stream, db, &call->analysis, error) &&
           crypto_unique(&verification->attempt, error);
}

static bool make_successor(CallStream *call, Error *error)
{
    Verification *verification = call->state;
    Verdict verdict;
    voiceprint_free(verification->successor);
    if (!call_enroll(verification->migration->call, NULL, &verification->successor, &verdict,
                     error))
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

static bool look(Stream *stream, Error *error)
{
    CallStream *call = (CallStream *)stream;
    Verification *verification = call->state;
    if (!verification->claimed)
        return refused_look(call, error);
    if (!verification->looks_again && !resend_note_look(call, error))
        return false;
    verification->looks_again = false;
    verification->evidence =
        call_evidence(call->analysis.primary->call, cached_voiceprint(verification->claimed));
    verification->evidence.screening_pending = !analysis_followers_can_score(&call->analysis);
    const Verdict verdict = verification_decide(call);
    verification->settled = verdict.settled;
    verification->replay.thorough = verdict.decision == DECISION_ACCEPT;
    if (verdict.decision == DECISION_ACCEPT)
        analysis_count_impostors(&call->analysis, call->analysis.primary,
                                 cached_voiceprint(verification->claimed));
    if (verdict.settled)
        analysis_finish_followers(&call->analysis);
    if (verification->migration && verdict.decision == DECISION_ACCEPT &&
        !make_successor(call, error))
        return false;
    if (verdict.scored)
        return verification_check(stream);
    return !verdict.settled || verification_record(stream);
}

const Purpose VERIFY_PURPOSE = {
    PURPOSE_VERIFY,
    "verify",
    .state_bytes = sizeof(Verification),
    .prepare = prepare,
    .prepare_ahead = prepare_ahead,
    .look = look,
    .review = verification_review,
    .clear = clear,
};
